"""Runs the programs of tests/data/tf1 on the real TensorFlow 1.15 and in a --compat env, and compares their results.

A program is a public function without arguments that returns numbers, arrays or text, in any lists and dicts.
`write_X` also saves files in its working folder. `read_X` is run on the files of the *other* env, and must return what
`write_X` returned there.

For envs that exist already:  python -m tests.support.tf1 REAL_PYTHON COMPAT_PYTHON [PART OF A NAME]...
"""

import ast
import json
import math
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support import TESTS

FOLDER = TESTS / "data/tf1"
RELATIVE, ABSOLUTE = 1e-4, 1e-6


def programs():
    """Their names, as FILE::FUNCTION."""
    return [
        f"{file.name}::{node.name}"
        for file in sorted(FOLDER.glob("*.py"))
        for node in ast.parse(file.read_bytes()).body
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
    ]


class Comparison:
    """Runs the programs: one process in each env for those that read files, and one for all the others."""

    def __init__(self, real, compat, folder, names):
        pythons = {"real": real, "compat": compat}
        self.results = {"real": {}, "compat": {}}

        def run(side, files, chosen):
            if chosen:
                self.results[side] |= _run(pythons[side], folder / files, folder / f"{side}.json", chosen)

        readers = [name for name in names if "::read_" in name]
        others = [name for name in names if name not in readers]
        with ThreadPoolExecutor() as pool:
            list(pool.map(run, ("real", "compat"), ("real", "compat"), (others, others)))
            list(pool.map(run, ("real", "compat"), ("compat", "real"), (readers, readers)))

    def faults(self, name):
        real, compat = self.results["real"], self.results["compat"]
        if errors := [f"{side}: {each[name]['error']}" for side, each in self.results.items() if "error" in each[name]]:
            return errors
        if "::read_" in name:
            writer = name.replace("::read_", "::write_")
            return [
                *differences(real[writer].get("value"), compat[name]["value"], "1.15's files in the compat env"),
                *differences(compat[writer].get("value"), real[name]["value"], "the compat env's files in 1.15"),
            ]
        if real[name]["value"] in (None, [], {}):
            return ["It returns nothing to compare."]
        return list(differences(real[name]["value"], compat[name]["value"], "result"))


def differences(expected, found, place):
    if isinstance(expected, dict) and isinstance(found, dict):
        for key in sorted({*expected, *found}):
            yield from differences(expected.get(key, "(absent)"), found.get(key, "(absent)"), f"{place}[{key!r}]")
    elif isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        for index, pair in enumerate(zip(expected, found, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif not _same(expected, found):
        yield f"{place}: {found!r:.300} should be {expected!r:.300}"


def _same(expected, found):
    """NaN is never the same, so a program that diverges in both envs doesn't pass."""
    if isinstance(expected, float) and isinstance(found, float):
        return math.isclose(expected, found, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
    return expected == found


def _run(python, folder, results, names):
    command = [python, TESTS / "support/run_tf1_programs.py", folder, results, *(f"{FOLDER}/{name}" for name in names)]
    variables = {**os.environ, "CUDA_VISIBLE_DEVICES": "-1", "KERAS_HOME": str(results.with_suffix(".keras"))}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr[-4000:]
    return {name.removeprefix(f"{FOLDER}/"): result for name, result in json.loads(results.read_text()).items()}


def main(real, compat, *parts):
    names = [name for name in programs() if not parts or any(part in name for part in parts)]
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(real, compat, Path(folder), names)
    for name in names:
        faults = comparison.faults(name)
        seconds = sum(each[name]["seconds"] for each in comparison.results.values())
        print(f"{'DIFFERS' if faults else 'same'} {name} ({seconds:.1f} s)", *faults[:8], sep="\n    ")
    return any(map(comparison.faults, names))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
