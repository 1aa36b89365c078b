"""Examines any interpreter in each of the ways that it can be started."""
