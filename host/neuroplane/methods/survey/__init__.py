"""The survey: for many tables, whether one class separates under each criterion."""
