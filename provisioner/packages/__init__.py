"""Chooses, downloads and installs packages, and reads which ones an env holds."""
