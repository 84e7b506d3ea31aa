"""Points with named fields, from a message or from a file."""
