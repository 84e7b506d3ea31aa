"""The estimator as published."""
