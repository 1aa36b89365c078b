"""Times gpuenv beside its peers, and prints a Markdown table. Linux only.

    python scripts/benchmark.py --conda PATH --micromamba PATH --pixi PATH [JOB...]

The tools take turns, and each figure is a median. Every build byte-compiles, and leaves out verification.
It needs about 15 GB in --work.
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
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import psutil
import uv

from provisioner.catalog.load import tested_pins
from provisioner.decide.request import Request
from provisioner.model import LINUX, Machine
from provisioner.operations.plan import environment_text, plan

Command = Sequence[str | Path]
GPUENV = Path(sys.executable).with_name("gpuenv")
UV = uv.find_uv_bin()
UNCHECKED = ("--verify", "none")
CREATE: Command = [GPUENV, "create", "--tf", "2.3", *UNCHECKED]
CURRENT = "2.20"
SMALL = "tabulate"
TOOLS = ("conda", "micromamba", "pixi")
JOBS = ("first_create", "second_env", "add", "imports", "starts", "current_stack")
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
                    time.sleep(0.02)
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
        shutil.rmtree(self.work / tool, ignore_errors=True)


def write_inputs(work: Path) -> None:
    """Write the 2.3 stack as an environment.yml and as a pixi.toml."""
    chosen = plan(REQUEST, Machine(LINUX))
    pins = [pin for pin in tested_pins(chosen.stack) if not pin.startswith(("setuptools=", "wheel="))]
    (work / "environment.yml").write_text(environment_text(chosen, REQUEST))
    lines = ["[workspace]", 'channels = ["conda-forge"]', 'platforms = ["linux-64"]']
    lines += ["conda-pypi-map = {}", "[dependencies]"]  # without it, pixi asks a server that no mirror stands for
    for name, _, version in (spec.partition("=") for spec in chosen.stack.conda):
        lines.append(f"{name} = {json.dumps(f'{version}.*' if version else '*')}")
    lines += ["[pypi-dependencies]", *(f'"{name}" = "=={version}"' for name, version in (p.split("==") for p in pins))]
    (work / "project").mkdir()
    (work / "project/pixi.toml").write_text("\n".join(lines))


def unshared_mb(prefix: Path) -> float:
    """The disk that this env takes beyond what it shares by hard links."""
    stats = [path.lstat() for path in prefix.rglob("*")]
    return sum(stat.st_blocks * 512 for stat in stats if stat.st_nlink == 1 or stat.st_mode & 0o040000) / 1e6


def row(job: str, times: Mapping[str, float], unit: str = "s") -> str:
    """Make a line of the table. The first time is gpuenv's, and the ratio is to the second."""
    (_, ours), *peers = times.items()
    digits = 1 if unit == "s" else 0
    shown = ", ".join(f"{name} {taken:.{digits}f} {unit}" for name, taken in peers)
    return f"| {job} | {ours:.{digits}f} {unit} | {shown} | {ours / peers[0][1]:.2f} |"


def in_turns(jobs: Mapping[str, Callable[[], float]], runs: int) -> dict[str, float]:
    """Run each job that often, in an order that is reversed each time, and give the medians."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for run in range(runs):
        for name in reversed(list(jobs)) if run % 2 else jobs:
            times[name].append(jobs[name]())
    return {name: statistics.median(each) for name, each in times.items()}


class Jobs:
    """The benchmark's jobs. Each gives lines of the table, and leaves the env that the next ones use."""

    def __init__(self, work: Path, tools: Mapping[str, Path], runs: int) -> None:
        self.work, self.tools, self.runs = work, tools, runs
        self.bench = Bench(work, tools["micromamba"])
        write_inputs(work)
        self.first, self.second = work / "gpuenv/a", work / "gpuenv/b"
        self.notes: list[str] = []

    def first_create(self) -> Iterator[str]:
        def with_pixi() -> float:
            self.bench.clear("pixi")
            (self.work / "project/pixi.lock").unlink(missing_ok=True)
            return self._pixi()

        times = in_turns({"gpuenv": lambda: self._from_nothing(CREATE), "pixi": with_pixi}, self.runs)
        create: Command = [self.tools["conda"], "env", "create", "-f", "environment.yml", "-p", "conda/a"]
        times["conda (one run)"] = self.bench.once("conda", create)
        self.bench.clear("conda")
        yield row("A first `create` of 2.3, with empty caches", times)

    def second_env(self) -> Iterator[str]:
        def with_gpuenv() -> float:
            shutil.rmtree(self.second, ignore_errors=True)
            lock = self._env() / "gpuenv/lock.yml"
            return self.bench.once("gpuenv", [GPUENV, "create", "--lock", lock, *UNCHECKED, "--prefix", self.second])

        if not (self.work / "project/pixi.lock").exists():
            self._pixi()
        yield row("A second env, from a lock", in_turns({"gpuenv": with_gpuenv, "pixi": self._pixi}, 2 * self.runs + 1))
        self.notes.append(f"A second env of the stack takes {unshared_mb(self.second):.0f} MB more disk.")

    def add(self) -> Iterator[str]:
        python: Command = ["--python", self._env() / "bin/python"]

        def timed(command: Command, undo: Command) -> Callable[[], float]:
            def run() -> float:
                seconds = self.bench.medians({"": command}, 1)[""]
                self.bench.medians({"": undo}, 1)
                return seconds

            return run

        drop: Command = [GPUENV, "drop", self.first, SMALL, *UNCHECKED]
        by_uv = timed([UV, "pip", "install", *python, SMALL], [UV, "pip", "uninstall", *python, SMALL])
        for how, options in (("`--verify none`", UNCHECKED), ("its check", ())):
            jobs = {"gpuenv": timed([GPUENV, "add", self.first, SMALL, *options], drop), "`uv pip install`": by_uv}
            yield row(f"`add {SMALL}`, with {how}", in_turns(jobs, 2 * self.runs + 1), "ms")

    def imports(self) -> Iterator[str]:
        python, code = self._env() / "bin/python", "import sys; {}import tensorflow"
        without_hook = "sys.meta_path[:] = [each for each in sys.meta_path if 'gpuenv' not in repr(each)]; "
        by_hand: Command = ["env", f"LD_LIBRARY_PATH={self.first}/lib", python, "-c", code.format(without_hook)]
        commands: dict[str, Command] = {"gpuenv": [python, "-c", code.format("")], "activated by hand": by_hand}
        yield row("`import tensorflow`, with the hook", self.bench.medians(commands, 5 * self.runs), "ms")

    def starts(self) -> Iterator[str]:
        run: Command = [self.tools["micromamba"], "run", "-p", self._env(), "python", "-c", "pass"]
        typer: Command = [sys.executable, "-c", "import typer"]
        groups: dict[str, dict[str, Command]] = {
            "Starting Python by the launcher": {
                "gpuenv": [self.first / "gpuenv/python.sh", "-c", "pass"],
                "bare Python": [self.first / "bin/python", "-c", "pass"],
                "`micromamba run`": run,
            },
            "`plan`": {"gpuenv": [GPUENV, "plan", "--tf", "2.3"], "`import typer`": typer},
            "`create`, with nothing to do": {"gpuenv": [*CREATE, "--prefix", self.first], "`import typer`": typer},
        }
        yield from (row(job, self.bench.medians(commands, 21), "ms") for job, commands in groups.items())

    def current_stack(self) -> Iterator[str]:
        def with_uv() -> float:
            self.bench.clear("uv")
            wanted = f"tensorflow[and-cuda]=={CURRENT}.*"
            install: Command = [UV, "pip", "install", "--python", "uv/env", "--compile-bytecode", wanted]
            seconds = self.bench.once("uv", [UV, "venv", "--python", sys.executable, "uv/env"], install)
            self.bench.clear("uv")
            return seconds

        self.bench.clear("pixi")
        create: Command = [GPUENV, "create", "--tf", CURRENT, *UNCHECKED]
        jobs = {"gpuenv": lambda: self._from_nothing(create), '`uv pip install "tensorflow[and-cuda]"`': with_uv}
        yield row(f"A first `create` of {CURRENT}, with empty caches", in_turns(jobs, self.runs))
        self.bench.clear("gpuenv")

    def _from_nothing(self, create: Command) -> float:
        self.bench.clear("gpuenv")
        return self.bench.once("gpuenv", [*create, "--prefix", self.first])

    def _env(self) -> Path:
        if not self.first.exists():
            self._from_nothing(CREATE)
        return self.first

    def _pixi(self) -> float:
        env = self.work / "project/.pixi/envs/default"
        shutil.rmtree(self.work / "project/.pixi", ignore_errors=True)
        compile_all = f"import compileall; compileall.compile_dir({str(env / 'lib')!r}, quiet=2, workers=0)"
        install: Command = [self.tools["pixi"], "install", "--manifest-path", "project/pixi.toml"]
        return self.bench.once("pixi", install, [env / "bin/python", "-c", compile_all])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for tool in TOOLS:
        found = shutil.which(tool)
        parser.add_argument(f"--{tool}", type=Path, default=found, required=not found, metavar="PATH")
    parser.add_argument("--work", type=Path, metavar="DIR", help="where to build; default: the temporary folder")
    parser.add_argument("--runs", type=int, default=3, help="of each first build; the quicker jobs run more often")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"some of {', '.join(JOBS)}; default: all")
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"there is no job {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(dir=arguments.work) as work:
        jobs = Jobs(Path(work).resolve(), {tool: getattr(arguments, tool).absolute() for tool in TOOLS}, arguments.runs)
        print("| Job | gpuenv | For comparison | Ratio to the first |\n|---|---|---|---|")
        for name in (name for name in JOBS if name in (arguments.jobs or JOBS)):
            for line in getattr(jobs, name)():
                print(line, flush=True)
        print("", *jobs.notes, f"gpuenv's own process peaked at {jobs.bench.peak_mb:.0f} MB.", sep="\n")


if __name__ == "__main__":
    main()
