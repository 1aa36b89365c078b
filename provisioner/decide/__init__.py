"""Chooses the versions for a request on a machine. Nothing here reads a file or starts a process."""
