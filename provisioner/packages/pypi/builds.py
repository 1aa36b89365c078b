"""The tools that build a package from its source, and the error when none does."""

from __future__ import annotations

import re

from packaging.specifiers import SpecifierSet

from provisioner.decide.request import package_name
from provisioner.errors import GpuenvError
from provisioner.model import Stack
from provisioner.packages.pypi import uv_output
from provisioner.packages.pypi.runner import Uv
from provisioner.packages.unsolvable import Unsolvable
from provisioner.system import datafiles, process
from provisioner.system.redact import without_credentials

_NO_COMPILER = re.compile(
    r"Microsoft Visual C\+\+ \S+ (or greater )?is required|unable to execute '"
    r"|command '[^']*(cc|\+\+)' failed: No such file|No such file or directory: '(gcc|g\+\+|cc)'"
)
_NO_HEADER = re.compile(r"fatal error: (?!numpy/|longintrepr)\S+: No such file")


def tool_limits(stack: Stack) -> list[tuple[str, ...]]:
    """The limits on the build tools, for each attempt at a build: none at first, then those of earlier times.

    They go by what fails and not by the package's date, which many mirrors don't give.
    """
    rows = datafiles.load("build_tools.yaml")["earlier"]
    return [(), *(tuple(row["limits"]) for row in rows if (stack.python or "3") in SpecifierSet(row["python"]))]


def is_build_failure(uv: Uv, result: process.Result) -> bool:
    """Whether a run failed in a build, and not by a fault of the network or the disk."""
    if result.ok or uv_output.not_built(result.stderr) is None or "Git operation failed" in result.stderr:
        return False
    code = uv.failure(result, "build").code
    return code in ("tool-failed", "unsolvable") or (code == "not-writable" and uv_output.backend_failed(result.stderr))


def other_tools_may_help(uv: Uv, result: process.Result) -> bool:
    """Whether a run failed in a build, for a reason other than what this machine lacks."""
    return is_build_failure(uv, result) and not (_NO_COMPILER.search(result.stderr) or _NO_HEADER.search(result.stderr))


def build_error(uv: Uv, stack: Stack, requirement: str, result: process.Result, from_index: bool) -> GpuenvError:
    """The error for a package that doesn't build, with the last that its build said."""
    name = package_name(requirement)
    said = [line.strip() for line in uv_output.explanation(result.stderr).partition("\nhint:")[0].splitlines()]
    cause = [line for line in said[1:] or said if line.strip("^~ ") and line not in ("[stdout]", "[stderr]")][-8:]
    head = f"{requirement} has no wheel for Python {stack.python}, and it" if from_index else requirement
    message = "\n".join((f"{head} doesn't build from its source:", *(f"  {line[:400]}" for line in cause)))
    steps = ["Install a C and C++ compiler, and run the command again."] if _NO_COMPILER.search(result.stderr) else []
    steps += ["Install the library that has that header file."] if _NO_HEADER.search(result.stderr) else []
    if from_index:
        choose = "Or choose" if steps else "Choose"
        steps.append(f"{choose} a version of {name} or a --python that has a wheel, or try --conda {name}.")
    elif not steps:
        steps.append("Mend what its build reports, or choose the --python that it was written for.")
    hint = "\n".join((*steps, f"The full log is {uv.log.path}"))
    names = [name] if from_index or " @ " in requirement else []
    return Unsolvable(without_credentials(message), hint, "pip", names, names if from_index else ())
