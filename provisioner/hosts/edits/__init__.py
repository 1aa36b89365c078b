"""Changes other programs' settings files in a way that can be undone."""
