"""Checks that an env which gpuenv looks after computes on the GPU."""
