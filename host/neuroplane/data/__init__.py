"""Tables: reading them, giving columns their roles, scaling and splitting the rows."""
