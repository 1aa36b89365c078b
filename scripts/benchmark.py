"""Times gpuenv beside its peers on the TensorFlow 2.3 stack, and prints a Markdown table. Linux only.

    python scripts/benchmark.py --conda PATH --micromamba PATH --pixi PATH

Every tool installs the same versions and byte-compiles; verification is left out. It needs about 15 GB in --work.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil
import uv

from provisioner.catalog.load import tested_pins
from provisioner.decide.request import Request
from provisioner.model import LINUX, Machine
from provisioner.operations.plan import environment_text, plan

Command = Sequence[str | Path]
GPUENV = Path(sys.executable).with_name("gpuenv")
CREATE: Command = [GPUENV, "create", "--tf", "2.3", "--verify", "none"]
REQUEST = Request(tensorflow="2.3")


class Bench:
    """Gives each tool a home of its own, and so its own empty caches."""

    def __init__(self, work: Path, micromamba: Path) -> None:
        self.work = work
        self.micromamba = micromamba
        self.peak_mb = 0.0  # of gpuenv's own process

    def environment(self, tool: str) -> dict[str, str]:
        home = self.work / tool
        home.mkdir(exist_ok=True)
        dropped = ("GPUENV_", "XDG_CACHE", "UV_CACHE", "PIP_CACHE", "PYTHONDONTWRITEBYTECODE")
        own = {"HOME": str(home), "CONDA_PKGS_DIRS": str(home / "pkgs"), "MAMBA_ROOT_PREFIX": str(home / "mamba")}
        own |= {"GPUENV_CONDA": str(self.micromamba), "UV_SYSTEM_CERTS": "1", "PIXI_TLS_ROOT_CERTS": "system"}
        return {**{key: value for key, value in os.environ.items() if not key.startswith(dropped)}, **own}

    def once(self, tool: str, *commands: Command) -> float:
        os.sync()
        started = time.perf_counter()
        for command in commands:
            with tempfile.TemporaryFile() as output:
                child = psutil.Popen(command, env=self.environment(tool), cwd=self.work, stdout=output, stderr=output)
                while child.poll() is None:
                    if command[0] == GPUENV:
                        self.peak_mb = max(self.peak_mb, child.memory_info().rss / 1e6)
                    time.sleep(0.05)
                if child.returncode:
                    output.seek(0)
                    sys.exit(f"{command} failed:\n{output.read().decode(errors='replace')[-3000:]}")
        seconds = time.perf_counter() - started
        print(f"{tool}: {seconds:.1f} s", file=sys.stderr)
        return seconds

    def medians(self, commands: dict[str, Command], runs: int) -> dict[str, float]:
        """In milliseconds. The commands take turns, so that a change in load hits them all."""
        times: dict[str, list[float]] = {name: [] for name in commands}
        environment = self.environment("gpuenv")
        for _ in range(runs):
            for name, command in commands.items():
                started = time.perf_counter()
                subprocess.run(command, env=environment, check=True, capture_output=True)
                times[name].append(1000 * (time.perf_counter() - started))
        return {name: statistics.median(each) for name, each in times.items()}

    def clear(self, tool: str) -> None:
        shutil.rmtree(self.work / tool)


def write_inputs(work: Path) -> list[str]:
    """The same stack as an environment.yml, a requirements.txt and a pixi.toml. Returns its conda specs."""
    chosen = plan(REQUEST, Machine(LINUX))
    pins = [pin for pin in tested_pins(chosen.stack) if not pin.startswith(("setuptools=", "wheel="))]
    (work / "environment.yml").write_text(environment_text(chosen, REQUEST))
    (work / "requirements.txt").write_text("\n".join(pins))
    lines = ["[workspace]", 'channels = ["conda-forge"]', 'platforms = ["linux-64"]']
    lines += ["conda-pypi-map = {}", "[dependencies]"]  # without it, pixi asks a server that no mirror stands for
    for name, _, version in (spec.partition("=") for spec in chosen.stack.conda):
        lines.append(f"{name} = {json.dumps(f'{version}.*' if version else '*')}")
    lines += ["[pypi-dependencies]", *(f'"{name}" = "=={version}"' for name, version in (p.split("==") for p in pins))]
    (work / "pixi").mkdir()
    (work / "pixi/pixi.toml").write_text("\n".join(lines))
    return list(chosen.stack.conda)


def unshared_mb(prefix: Path) -> float:
    """The disk that this env takes beyond what it shares by hard links."""
    stats = [path.lstat() for path in prefix.rglob("*")]
    return sum(stat.st_blocks * 512 for stat in stats if stat.st_nlink == 1 or stat.st_mode & 0o040000) / 1e6


def line(job: str, ours: str, peers: str) -> str:
    return f"| {job} | {ours} | {peers} |"


def measure(work: Path, conda: Path, micromamba: Path, pixi: Path) -> list[str]:
    bench, specs = Bench(work, micromamba), write_inputs(work)
    builds: dict[str, list[float]] = {}
    builds["conda"] = [
        bench.once("conda", [conda, "env", "create", "-f", "environment.yml", "-p", f"conda/{env}"]) for env in "ab"
    ]
    bench.clear("conda")
    builds["micromamba then uv"] = [
        bench.once(
            "mamba",
            [micromamba, "create", "-y", "-p", work / "mamba" / env, "-c", "conda-forge", *specs],
            [uv.find_uv_bin(), "pip", "install", "-p", f"mamba/{env}", "--compile-bytecode", "-r", "requirements.txt"],
        )
        for env in "ab"
    ]
    bench.clear("mamba")
    pixi_env = work / "pixi/.pixi/envs/default"
    compile_all = f"import compileall; compileall.compile_dir({str(pixi_env / 'lib')!r}, quiet=2, workers=0)"
    builds["pixi"] = []
    for _ in "ab":
        shutil.rmtree(work / "pixi/.pixi", ignore_errors=True)
        install: Command = [pixi, "install", "--manifest-path", "pixi/pixi.toml"]
        builds["pixi"].append(bench.once("pixi", install, [pixi_env / "bin/python", "-c", compile_all]))
    bench.clear("pixi")
    first, second = work / "gpuenv/a", work / "gpuenv/b"
    cold, warm = (bench.once("gpuenv", [*CREATE, "--prefix", prefix]) for prefix in (first, second))

    starts: dict[str, Command] = {
        "bare": [first / "bin/python", "-c", "pass"],
        "launcher": [first / "gpuenv/python.sh", "-c", "pass"],
        "micromamba": [micromamba, "run", "-p", first, "python", "-c", "pass"],
        "typer": [sys.executable, "-c", "import typer"],
        "plan": [GPUENV, "plan", "--tf", "2.3"],
        "idle": [*CREATE, "--prefix", first],
    }
    ms = bench.medians(starts, 25) | bench.medians({"conda": [conda, "run", "-p", first, "python", "-c", "pass"]}, 3)
    colds, warms = (", ".join(f"{tool} {times[i]:.0f} s" for tool, times in builds.items()) for i in (0, 1))
    runs = f"bare {ms['bare']:.0f} ms, `micromamba run` {ms['micromamba']:.0f} ms, `conda run` {ms['conda']:.0f} ms"
    typer = f"`import typer` {ms['typer']:.0f} ms"
    return [
        "| Job | gpuenv | Peers |",
        "|---|---|---|",
        line("create, empty caches", f"{cold:.0f} s", colds),
        line("create, warm caches", f"{warm:.0f} s", warms),
        line("start Python", f"{ms['launcher']:.0f} ms", runs),
        line("`plan`", f"{ms['plan']:.0f} ms", typer),
        line("`create`, nothing to do", f"{ms['idle']:.0f} ms", typer),
        "",
        f"A second env of the stack takes {unshared_mb(second):.0f} MB more disk.",
        f"gpuenv's own process peaked at {bench.peak_mb:.0f} MB while it built them.",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    tools = ("conda", "micromamba", "pixi")
    for tool in tools:
        found = shutil.which(tool)
        parser.add_argument(f"--{tool}", type=Path, default=found, required=not found, metavar="PATH")
    parser.add_argument("--work", type=Path, metavar="DIR", help="where to build; default: the temporary folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.work) as work:
        print("\n".join(measure(Path(work).resolve(), *(getattr(arguments, tool).absolute() for tool in tools))))


if __name__ == "__main__":
    main()
