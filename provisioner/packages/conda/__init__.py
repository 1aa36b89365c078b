"""The conda side: conda, mamba or micromamba, their settings and their cache."""
