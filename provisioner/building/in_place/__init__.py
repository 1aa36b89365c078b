"""Changes the packages of an env where it stands, for `add` and `drop`."""
