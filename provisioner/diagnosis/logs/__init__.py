"""Reads a log, a traceback or a whole pasted post into an Observation."""
