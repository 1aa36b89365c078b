"""Reads the PCs of a room from sheets and from saved output."""
