"""Makes TensorFlow 2.5 act as TensorFlow 1.x.

gpuenv never imports this package. Activation copies it into an env as `_gpuenv_tf1`, where it runs on Python 3.7 to
3.9 without gpuenv, so it imports its own modules only relatively. The hook calls `start.load` at `import tensorflow`.
"""
