"""Builds each row's stack in turn, checks it, records the result and its pins, and deletes it.

    python scripts/build_stacks.py              every row that hasn't passed yet
    python scripts/build_stacks.py --again 2.3  that row, from its recorded pins
    python scripts/build_stacks.py --repin 2.3  that row, from the newest packages within its caps
    python scripts/build_stacks.py 2.5:tf1-compat  a row of another variant

A Linux row gets `libraries` under the simulated driver and `kernels` on the CPU. A Windows row's pip side is resolved.
A row whose TensorFlow is from conda gets no pins.
"""

from __future__ import annotations

import argparse
import datetime
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from typing import Any

import uv

from provisioner.catalog.load import TENSORFLOW, load_catalog, pins_file, tested_pins
from provisioner.catalog.schema import Build
from provisioner.decide.commands import create_arguments
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from provisioner.model import LINUX, USUAL_VARIANT, WINDOWS, Machine
from provisioner.operations.plan import plan
from provisioner.packages.pypi.uv import Pip
from provisioner.system import files
from provisioner.system.datafiles import ENVSPECS
from provisioner.system.download import Network
from provisioner.system.folders import cache_folder
from provisioner.system.log import Log
from provisioner.versions import numbers

RESULTS = ENVSPECS / TENSORFLOW / "results.json"
SIMULATOR = [
    sys.executable,
    str(ENVSPECS.parent / "tests/support/simgpu/simgpu"),
    "t4",
]  # a card that every release supports
FIRST_TO_LIST_UNOPENED = (1, 14)  # earlier releases open a GPU to list it, which the simulated driver can't do
GPUENV = [sys.executable, "-m", "provisioner"]


def gpuenv(*arguments: str, simulated: bool, env: dict[str, str]) -> Any:
    command = [*(SIMULATOR if simulated else []), *GPUENV, *arguments, "--json"]
    return json.loads(subprocess.run(command, env=env, capture_output=True, check=False).stdout)


def outcome(answer: Any) -> str:
    if "error" in answer:
        return f"failed: {answer['error']['message']}"
    if problems := [finding for finding in answer["findings"] if finding["severity"] == "error"]:
        return f"failed: {problems[0]['message']} {' '.join(problems[0]['evidence'][-3:])}"
    return "passed"


def key_of(build: Build) -> str:
    return build.release if build.usual else f"{build.release}:{build.variant}"


def request_for(build: Build) -> Request:
    return Request(tensorflow=build.serves[-1], variant=build.variant)


def build_linux(build: Build) -> tuple[dict[str, Any], list[str]]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder()) as folder:
        # Each wheel is used once, so uv's cache goes with the env. conda's packages are shared.
        env = {"UV_CACHE_DIR": f"{folder}/uv", **os.environ, "GPUENV_HOME": folder, "GPUENV_CACHE": str(cache_folder())}
        made = gpuenv("create", *create_arguments(request_for(build)), "--verify", "none", simulated=False, env=env)
        if "error" in made:
            return {"build": outcome(made)}, []
        prefix = made["prefix"]
        try:
            libraries = gpuenv("verify", prefix, "--level", "libraries", simulated=True, env=env)
            kernels = gpuenv("verify", prefix, "--allow-cpu", simulated=False, env=env)
            if any(finding["code"] == "import-needs-driver" for finding in kernels.get("findings", ())):
                kernels = kernels_beside_a_driver(prefix, env)
            freeze = [uv.find_uv_bin(), "pip", "list", "--format=freeze", "--exclude=pip", "--python", prefix]
            pins = subprocess.run(freeze, env=env, capture_output=True, text=True, check=True).stdout.split()
        finally:
            gpuenv("remove", prefix, "--yes", simulated=False, env=env)
    result = {key: made[key] for key in ("tensorflow", "python", "cuda", "cudnn")}
    loaded = outcome(libraries)
    failed = [check["name"] for check in libraries.get("checks", ()) if not check["passed"]]
    if failed == ["devices"] and numbers(build.release) < FIRST_TO_LIST_UNOPENED:
        loaded = "loaded, but the GPU can be listed only with a real driver"
    return {**result, "build": "passed", "libraries": loaded, "kernels_on_cpu": outcome(kernels)}, pins


def kernels_beside_a_driver(prefix: str, env: dict[str, str]) -> Any:
    """A release that links the driver needs the simulated one even to use the CPU."""
    script = (
        "import dataclasses, json, sys\n"
        "from provisioner.model import Machine\n"
        "from provisioner.operations import envs, verify\n"
        "print(json.dumps(dataclasses.asdict(verify.verify(envs.find(sys.argv[1]), machine=Machine('linux-64')))))"
    )
    command = [*SIMULATOR, sys.executable, "-c", script, prefix]
    answer = json.loads(subprocess.run(command, env=env, capture_output=True, check=True).stdout)
    if any(finding["code"] == "import-needs-driver" for finding in answer["findings"]):
        return {"error": {"message": "it can't be imported, even with the simulated driver"}}
    return answer


def resolve_windows(build: Build) -> tuple[dict[str, Any], list[str]]:
    stack = plan(request_for(build), Machine(WINDOWS)).stack
    alike = (stack, replace(stack, platform=LINUX), replace(stack, variant=USUAL_VARIANT))
    preferred = dict(pin.split("==") for pin in next(filter(None, map(tested_pins, alike)), ()))
    try:
        packages = Pip(Log("build-stacks"), Network()).resolve(stack, preferred)
    except GpuenvError as error:
        return {"pip_resolve": f"failed: {error.message}"}, []
    result = {key: getattr(stack, key) for key in ("tensorflow", "python", "cuda", "cudnn")}
    return {**result, "pip_resolve": "passed"}, [f"{package.name}=={package.version}" for package in packages]


def passed(result: dict[str, Any] | None) -> bool:
    return result is not None and not any(str(value).startswith("failed") for value in result.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("releases", nargs="*", help="minor releases, or RELEASE:VARIANT; default: all")
    parser.add_argument("--again", action="store_true", help="also the rows that have passed")
    parser.add_argument("--repin", action="store_true", help="like --again, but ignore the recorded pins")
    arguments = parser.parse_args()
    releases = {key_of(build): build for build in load_catalog().builds}
    if unknown := set(arguments.releases) - set(releases):
        parser.error(f"not in the catalogue: {', '.join(sorted(unknown))}")
    results: Any = json.loads(RESULTS.read_bytes()) if RESULTS.exists() else {"format": 1, LINUX: {}, WINDOWS: {}}
    failures = 0
    for build in (releases[minor] for minor in arguments.releases or releases):
        for platform in build.platforms:
            if passed(results[platform].get(key_of(build))) and not (arguments.again or arguments.repin):
                continue
            file = pins_file(build.release, build.variant, platform)
            before = file.read_bytes() if file.exists() else None
            try:
                if arguments.repin:
                    file.unlink(missing_ok=True)
                result, pins = build_linux(build) if platform == LINUX else resolve_windows(build)
            finally:
                if before:
                    files.write(file, before)
            if passed(result) and build.pip:
                header = f"# TensorFlow {build.latest} on Python {build.python}. Written by scripts/build_stacks.py."
                files.write(file, "\n".join([header, *sorted(pins), ""]))
            failures += not passed(result)
            rows = {**results[platform], key_of(build): {"date": datetime.date.today().isoformat(), **result}}
            results[platform] = dict(sorted(rows.items(), key=lambda row: numbers(row[0].partition(":")[0])))
            files.write(RESULTS, json.dumps(results, indent=1) + "\n")
            print(platform, key_of(build), result, flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
