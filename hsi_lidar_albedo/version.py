"""The release number."""

VERSION = "0.6.0"
