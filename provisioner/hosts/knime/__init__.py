"""KNIME: what its nodes need, and the preferences that point them at an env."""
