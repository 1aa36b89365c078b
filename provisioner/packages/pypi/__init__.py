"""The pip side, which uv installs."""
