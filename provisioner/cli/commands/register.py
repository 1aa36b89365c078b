"""The commands that point other programs at an env: register and unregister."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from provisioner.cli import options as o
from provisioner.cli import render
from provisioner.cli.option_groups import Group
from provisioner.cli.several_envs import Report, joined
from provisioner.errors import bad_input

if TYPE_CHECKING:
    from provisioner.hosts import Options
    from provisioner.hosts.registrations import Outcome


def _host_names(incomplete: str) -> list[str]:
    from provisioner.hosts import HOSTS

    return [name for name in HOSTS if name.startswith(incomplete)]


def _envs_or_hosts(context: typer.Context, incomplete: str) -> list[str]:
    """Any word but the first may be the host."""
    return (_host_names(incomplete) if context.params.get("words") else []) or o.env_names(incomplete)


_HOSTS = "knime, jupyter, r, vscode, pycharm or modulefile."
_WORDS = f"An env's name or folder, and then {_HOSTS} KNIME takes an env for each kind of nodes."
EnvsAndHost = Annotated[list[str], typer.Argument(metavar="ENV... HOST", help=_WORDS, autocompletion=_envs_or_hosts)]
HostName = Annotated[str, typer.Argument(metavar="HOST", help=_HOSTS, autocompletion=_host_names)]
Workspace = Annotated[Path | None, o.option("--workspace", "DIR", "knime: the workspace whose preferences to set.")]
ProfileDir = Annotated[Path | None, o.option("--profile-dir", "DIR", "knime: the folder of a profile for a whole lab.")]
Output = Annotated[
    str | None,
    o.option("--output", "PATH", "Where to write: the .epf, the .Renviron, or the folder of kernels or of modules."),
]
Name = Annotated[str | None, o.option("--name", "NAME", "jupyter, modulefile: what to call it. Default: as the env.")]
Wrap = Annotated[str | None, o.option("--wrap", "KERNEL", "jupyter: give an installed kernel the env's libraries.")]


@dataclass(frozen=True)
class HostOptions:
    """The options that `register` and `unregister` share."""

    workspace: Workspace = None
    profile_dir: ProfileDir = None
    output: Output = None
    name: Name = None
    wrap: Wrap = None

    def for_operation(self) -> "Options":
        from provisioner.hosts import Options

        output = None if self.output is None else Path(self.output)
        return Options(self.workspace, self.profile_dir, output, self.name, self.wrap)


SharedOptions = Annotated[HostOptions, Group(HostOptions)]


def register(words: EnvsAndHost, options: SharedOptions, as_json: o.Json = False) -> None:
    """Make KNIME, Jupyter, R or another program use an env.

    \b
    gpuenv register tf-2.3 knime --workspace ~/knime-workspace
    gpuenv register knime-keras knime-tf2 knime --workspace ~/knime-workspace
    gpuenv register tf-2.3 jupyter
    gpuenv register tf-2.3 r
    """
    from provisioner.hosts import host_named
    from provisioner.operations import envs
    from provisioner.operations import register as operation

    *names, host = words
    if not names:
        raise bad_input("usage", "Missing argument: give an env, and then a host.", "See:  gpuenv register --help")
    output = options.output
    no_folder = output and output.endswith(("/", os.sep)) and not os.path.isdir(os.path.expanduser(output))
    if no_folder and host_named(host.lower()).output_is_file:  # a Path would lose the slash
        raise bad_input("no-such-folder", f"There is no folder {output}.", "Make it first, or name a file.")
    found = [envs.find(name) for name in names]
    outcomes = operation.register_together(found, host.lower(), options.for_operation())
    reports = {env.name: _report(done, host) for env, done in zip(found, outcomes, strict=True)}
    render.result(as_json, *(joined(reports) if found[1:] else reports[found[0].name]))


def _report(done: "Outcome", host: str) -> Report:
    lines = [f"{'Wrote' if done.changed else 'Already up to date:'} {path}" for path in done.files]
    lines += [f"The earlier version is saved as {path}" for path in done.backups]
    data = _json(done, host) | {
        "interpreter": str(done.interpreter),
        "backups": [str(path) for path in done.backups],
        "steps": list(done.steps),
    }
    return Report(data, [*lines, *done.steps, *render.findings(done.findings)])


def unregister(env: o.EnvName, host: HostName, options: SharedOptions, as_json: o.Json = False) -> None:
    """Undo `register`: everywhere, or only where the options say.

    \b
    gpuenv unregister tf-2.3 jupyter
    """
    from provisioner.operations import register as operation

    done = operation.unregister(operation.prefix_of(env), host.lower(), options.for_operation())
    lines = [f"Unregistered {env} from {path}" for path in done.files] or [f"gpuenv has nothing to undo for {host}."]
    render.result(as_json, _json(done, host), [*lines, *render.findings(done.findings)])


def _json(done: "Outcome", host: str) -> dict[str, Any]:
    return {
        "prefix": done.prefix,
        "host": host.lower(),
        "files": [str(path) for path in done.files],
        "changed": done.changed,
        "findings": render.findings_json(done.findings),
    }
