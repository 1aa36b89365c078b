"""Finds out why a TensorFlow doesn't use the GPU, from a log or by starting it."""
