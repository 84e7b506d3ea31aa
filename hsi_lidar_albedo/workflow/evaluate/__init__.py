"""Scoring methods' files against results."""
