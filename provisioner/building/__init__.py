"""Builds, rebuilds and repairs an env from a plan, a lock or a bundle."""
