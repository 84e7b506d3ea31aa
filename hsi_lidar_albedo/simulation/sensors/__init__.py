"""What the two sensors record, and the files that they write."""
