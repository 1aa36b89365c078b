"""Runs in an env with TensorFlow 1, real or not:  python run_tf1_programs.py FOLDER RESULTS FILE::FUNCTION...

Each program starts with a new graph and the same seeds, in a folder of its own below FOLDER. `read_X` starts in the
folder of `write_X`. RESULTS gets each one's value or error as JSON.
"""

import json
import os
import random
import runpy
import sys
import time
import traceback
from functools import lru_cache

import numpy as np
import tensorflow as tf

functions_in = lru_cache(None)(runpy.run_path)


def plain(value):
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(value.tolist())
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    if isinstance(value, bytes):
        return value.decode("latin-1")
    if value is None or isinstance(value, (int, float, str)):
        return value
    raise TypeError(f"A program can't return a {type(value).__name__}.")


def run(program, folder):
    file, name = program.split("::")
    function = functions_in(file)[name]
    own = os.path.join(folder, os.path.basename(file), name.replace("read_", "write_", 1))
    os.makedirs(own, exist_ok=True)
    os.chdir(own)
    tf.keras.backend.clear_session()
    if "keras" in sys.modules:
        sys.modules["keras"].backend.clear_session()
    tf.reset_default_graph()
    random.seed(0)
    np.random.seed(0)
    return plain(function())


def gate_gradients():
    """Under load, Keras on the real 1.15 may change a weight while an earlier layer's gradient still needs it."""
    import keras

    ungated = keras.optimizers.Optimizer.get_gradients
    keras.optimizers.Optimizer.get_gradients = lambda *arguments: tf.tuple(ungated(*arguments))


def main(folder, results_file, *programs):
    if "_gpuenv_tf1" not in sys.modules:  # which does the same
        gate_gradients()
    results = {}
    for program in programs:
        start = time.process_time()
        try:
            results[program] = {"value": run(program, folder)}
        except Exception:
            results[program] = {"error": traceback.format_exc()}
        results[program]["seconds"] = time.process_time() - start
    with open(results_file, "w") as file:
        json.dump(results, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
