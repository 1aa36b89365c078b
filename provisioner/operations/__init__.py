"""The Python API: the function behind each command. Each module's `__all__` lists what programs may rely on."""
