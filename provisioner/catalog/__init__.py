"""What gpuenv knows of TensorFlow, CUDA, hosts and faults. The data is in envspecs/."""
