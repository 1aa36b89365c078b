"""The arguments and options that several commands share."""

import os
import re
from dataclasses import dataclass, replace
from typing import Annotated, Any

import typer

from provisioner.cli.option_groups import Group
from provisioner.decide.request import canonical_name
from provisioner.errors import bad_input
from provisioner.model import Machine, Origin, Request

_VERSIONS = "Choose the versions"
_PACKAGES = "Add packages"
FILES = "Start from a file"
PLACE = "Name and place the env"
REBUILD = "Rebuild an env"
_TARGET = "Choose for another PC"
OPTION_TASKS = (_VERSIONS, _PACKAGES, PLACE, FILES, REBUILD, _TARGET)  # in the order of --help


def option(flag: str, metavar: str | None, help: str, panel: str | None = None) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


def env_names(incomplete: str) -> list[str]:
    from provisioner.operations.envs import list_envs

    return [env.name for env in list_envs() if env.name.startswith(incomplete)]


Json = Annotated[bool, option("--json", None, "Print one JSON object.")]
Verbose = Annotated[bool, typer.Option("--verbose", "-v", help="Show every check, and what the tools say.")]
EnvName = Annotated[str, typer.Argument(metavar="ENV", help="An env's name or folder.", autocompletion=env_names)]

Gpus = Annotated[list[str] | None, option("--gpu", "CARD", '"RTX 3080", 8xH100, or 8.6. Repeatable.', _TARGET)]
Driver = Annotated[str | None, option("--driver", "VERSION", "Its NVIDIA driver, such as 536.23.", _TARGET)]
Platform = Annotated[str | None, option("--platform", "NAME", "linux-64 or win-64.", _TARGET)]
MachineFile = Annotated[str | None, option("--machine", "FILE", "Saved `detect --json` or nvidia-smi output.", _TARGET)]

Project = Annotated[
    str | None,
    typer.Argument(metavar="PROJECT", help="A project's folder or file, or a spec.", show_default=False),
]
SpecFile = Annotated[str | None, option("--spec", "FILE", "A spec, or a project. Options add to it.", FILES)]
OneEnv = Annotated[
    str | None, option("--env", "KEY", "Only this one of the envs in a spec, a lock or a bundle.", FILES)
]
Tf = Annotated[
    str | None, option("--tf", "VERSION", "2.3, 2.3.1 or a range. Default: the newest that suits.", _VERSIONS)
]
Torch = Annotated[
    str | None, option("--torch", "VERSION", "PyTorch: latest, 2.7 or a range. Without --tf, no TensorFlow.", _VERSIONS)
]
Python = Annotated[str | None, option("--python", "VERSION", "Default: the tested one.", _VERSIONS)]
Cuda = Annotated[str | None, option("--cuda", "VERSION", "Default: the one that the release needs.", _VERSIONS)]
Cudnn = Annotated[str | None, option("--cudnn", "VERSION", "Default: the one that the release needs.", _VERSIONS)]
CondaPackages = Annotated[list[str] | None, option("--conda", "PACKAGE", "Add a conda package. Repeatable.", _PACKAGES)]
PipPackages = Annotated[list[str] | None, option("--pip", "PACKAGE", "Add a pip package. Repeatable.", _PACKAGES)]
Channels = Annotated[
    list[str] | None, option("--channel", "CHANNEL", "A conda channel's name or address. Repeatable.", _PACKAGES)
]
Profiles = Annotated[
    list[str] | None,
    option("--for", "HOST", "knime-tf2, knime-keras, knime-script, jupyter or r. Repeatable.", _VERSIONS),
]
Keras = Annotated[str | None, option("--keras", "2|3", "Which Keras the code is written for.", _VERSIONS)]
AsOf = Annotated[str | None, option("--as-of", "DATE", "Take unpinned packages from this day: 2021-06-30.", _PACKAGES)]
Extras = Annotated[list[str] | None, option("--extra", "NAME", "Add a project's optional group. Repeatable.", FILES)]
Without = Annotated[
    list[str] | None,
    option("--without", "PACKAGE", "Leave out a package that the project lists. Repeatable.", _PACKAGES),
]
Compat = Annotated[bool, option("--compat", None, "On too new a card, run --tf's code on a later build.", _VERSIONS)]
Build = Annotated[str | None, option("--build", "NAME", "Another build, such as conda-forge or cu126.", _VERSIONS)]
NoTf = Annotated[bool, option("--no-tf", None, "Only CUDA and cuDNN, for another program.", _VERSIONS)]
Cpu = Annotated[bool, option("--cpu", None, "Leave out CUDA; run on the CPU.", _VERSIONS)]
Force = Annotated[bool, option("--force", None, "Go on with versions that gpuenv would refuse.", _VERSIONS)]
RequireGpu = Annotated[bool, option("--require-gpu", None, "Refuse if there is no NVIDIA card.", _VERSIONS)]
Fresh = Annotated[
    bool, option("--fresh", None, "In a rebuild, drop the packages and settings that you added.", REBUILD)
]
CondaExe = Annotated[
    str | None, option("--conda-exe", "PROGRAM", "conda, mamba, micromamba or a path. Default: the quickest found.")
]


def output_file(help: str) -> Any:
    return typer.Option("--output", "-o", metavar="FILE", help=help, show_default=False)


def project_or_spec(project: str | None, spec: str | None, request: Request) -> str | None:
    """Return the file or folder that was given as the argument or with --spec, which mean the same."""
    if project is not None and spec is not None:
        raise bad_input("conflicting-options", f"{project} can't go with --spec.", "Give one file or folder.")
    if project is None and spec is None and request.extras:
        raise bad_input("unknown-extra", "--extra needs a project.", "Give its folder:  gpuenv create . --extra NAME")
    if project and re.fullmatch(r"[\w.-]+(==?|[<>~!]=|[<>])[\w.*,<>=!]+", project) and not os.path.lexists(project):
        hint = "Give versions and packages as options, such as --python 3.11, --tf 2.10 or --pip pandas==2.2.3."
        raise bad_input("unreadable-file", f"There is no file or folder {project}.", hint)
    return spec if project is None else project


def check_env_has_file(env: str | None, *files: str | None) -> None:
    if env is not None and all(file is None for file in files):
        message = "--env picks one of the envs in a spec, a lock or a bundle."
        raise bad_input("conflicting-options", message, "Give that file. To name a new env, use --name.")


def _request(
    tf: Tf = None,
    torch: Torch = None,
    compat: Compat = False,
    profile: Profiles = None,
    python: Python = None,
    cuda: Cuda = None,
    cudnn: Cudnn = None,
    build: Build = None,
    conda: CondaPackages = None,
    pip: PipPackages = None,
    channel: Channels = None,
    keras: Keras = None,
    as_of: AsOf = None,
    extra: Extras = None,
    cpu: Cpu = False,
) -> Request:
    return Request(
        tensorflow=tf,
        torch=torch,
        python=python,
        cuda=cuda,
        cudnn=cudnn,
        conda=tuple(conda or ()),
        pip=tuple(pip or ()),
        channels=tuple(channel or ()),
        cpu=cpu,
        profiles=tuple(profile or ()),
        compat=compat,
        variant=build,
        keras=keras,
        as_of=as_of,
        extras=tuple(extra or ()),
    )


RoomRequest = Annotated[Request, Group(_request)]


def _request_for_one_machine(
    request: RoomRequest,
    without: Without = None,
    no_tf: NoTf = False,
    force: Force = False,
    require_gpu: RequireGpu = False,
) -> Request:
    if any(set(text) & set("@/\\") or text.startswith(".") for text in request.pip):
        from provisioner.project.typed_sources import with_typed_sources

        request = with_typed_sources(request)
    dropped = tuple(sorted(set(map(canonical_name, without or ()))))
    return replace(request, dropped=dropped, no_tf=no_tf, force=force, require_gpu=require_gpu)


MachineRequest = Annotated[Request, Group(_request_for_one_machine)]


@dataclass(frozen=True)
class MachineOptions:
    """The options that describe another machine."""

    gpu: Gpus = None
    driver: Driver = None
    platform: Platform = None
    machine_file: MachineFile = None

    def machine(self) -> Machine:
        """Return the machine that they describe, which is this one if none was given."""
        from provisioner.operations.detect import target

        return target(self.gpu or (), self.driver, self.platform, self.machine_file)

    def other_machine(self) -> Machine | None:
        """Return the machine that they describe, or None if none of them was given."""
        return self.machine() if self.gpu or self.driver or self.platform or self.machine_file else None

    def noted_in(self, request: Request) -> Request:
        """Record these options in the request, so that suggested commands choose for the same machine."""
        given = [("--driver", self.driver), ("--machine", self.machine_file), *(("--gpu", g) for g in self.gpu or ())]
        return replace(request, origin=Origin(others=tuple((flag, value) for flag, value in given if value)))


Target = Annotated[MachineOptions, Group(MachineOptions)]
