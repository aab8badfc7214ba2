"""One reader for every command: file -> sheet of text cells -> named columns -> table."""
