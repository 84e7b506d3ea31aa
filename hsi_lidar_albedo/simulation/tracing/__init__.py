"""Rays and light."""
