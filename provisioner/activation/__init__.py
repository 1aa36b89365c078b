"""Makes an env's Python find its CUDA however it is started: launchers, shell scripts and the hook."""
