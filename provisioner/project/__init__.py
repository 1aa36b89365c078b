"""Reads and writes the files in which users say what an env holds."""
