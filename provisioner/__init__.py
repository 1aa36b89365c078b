"""Build a TensorFlow or PyTorch env that uses the NVIDIA GPU. The Python API is `provisioner.operations`."""

__version__ = "0.1.0"
