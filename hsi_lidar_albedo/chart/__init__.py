"""Finding a ColorChecker, and reading its patches."""
