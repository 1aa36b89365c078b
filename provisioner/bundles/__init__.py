"""Archives that hold a lock and its packages, for PCs with no network."""
