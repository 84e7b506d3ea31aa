"""Measuring the results' own error, from other results and from a spectrometer."""
