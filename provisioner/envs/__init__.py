"""Envs on disk: where they are, what they hold, and which of their files are the user's."""
