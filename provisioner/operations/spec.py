"""Plan and create from a spec or a project."""

from __future__ import annotations

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from provisioner.building.earlier import built_unnamed
from provisioner.building.ensure import Created, Options, machine_to_build_on, with_build_options
from provisioner.building.lacking_build import for_usual_build
from provisioner.building.prepare import create_planned
from provisioner.decide.reconcile import with_constraints
from provisioner.decide.request import Request
from provisioner.model import LINUX, WINDOWS, Machine, Plan
from provisioner.project.folder_choice import read_folder
from provisioner.project.formats import read_file, source_name
from provisioner.project.spec import NodeReader
from provisioner.project.spec_machines import pcs_of_entry
from provisioner.project.spec_request import (
    LoadedSpec,
    check_for_all,
    check_spec,
    choose_for_spec,
    with_env_for_each_host,
    with_spec,
)
from provisioner.system.folders import envs_folder

__all__ = ["create_from_spec", "plan_from_spec", "read_spec"]


def read_spec(path: str | Path, force: bool = False) -> LoadedSpec:
    """Read a spec, a project's file or a project's folder, with the files that it names. "-" is standard input."""
    parsed = read_folder(Path(path)) if str(path) != "-" and os.path.isdir(path) else read_file(path)
    folder, read = Path(path).parent, NodeReader(source_name(path))
    numbered = enumerate(parsed.machines, 1)
    pcs = tuple(pc for number, entry in numbered for pc in pcs_of_entry(entry, number, folder, read))
    if not parsed.has_lines:
        for each in (parsed, *parsed.envs.values()):
            check_spec(each, pcs, read, force)
        parsed = with_env_for_each_host(parsed)
    return LoadedSpec(parsed, pcs, str(path))


def typed_as(request: Request, *command: str) -> Request:
    """Note the command that the request came with, so that a refusal suggests that one and not `create`."""
    shell = WINDOWS if os.name == "nt" else LINUX
    return replace(request, origin=replace(request.origin, command=command, shell=shell))


def read_env(path: str | Path, given: Request, env: str | None) -> LoadedSpec:
    """Read the spec of one env, to which `given` is going to be added."""
    loaded = read_spec(path, given.force)
    if env is None:
        check_for_all(loaded.spec, given)
    return loaded.only(env)


def plan_from_spec(lab: LoadedSpec, given: Request, machine: Machine) -> tuple[Plan, Request]:
    """Choose the versions for a spec. If it lists machines, they are those that `fleet` would choose for this PC.

    Of a spec with several envs, give one: `lab.only(key)`.
    """
    lab = lab.only()
    chosen, request = choose_for_spec(lab, with_spec(given, lab), machine)
    return replace(chosen, stack=with_constraints(chosen.stack, request.constraints)), request


def plan_for_usual_build(lab: LoadedSpec, given: Request, machine: Machine) -> Plan:
    """Choose the versions for a spec among TensorFlow's own builds."""
    return plan_from_spec(lab, for_usual_build(given), machine)[0]


def create_from_spec(
    path: str | Path,
    given: Request | None = None,
    machine: Machine | None = None,
    options: Options | None = None,
    env: str | None = None,
) -> Created:
    """Build the env of a spec or an environment.yml. `given` adds to it, as the command line's options do.

    Of a spec with several envs, it builds the one with the key `env`.
    """
    given, options = given or Request(), options or Options()
    loaded = read_env(path, given, env)
    here = machine_to_build_on(given, machine)
    given = with_build_options(given, options)
    chosen, request = plan_from_spec(loaded, given, machine or here)
    if options.name is None and options.prefix is None:
        # An env that is there under its stack's name isn't built again under the folder's.
        earlier = built_unnamed(chosen, request) if loaded.spec.named_after_folder else None
        has_own = earlier and (envs_folder() / (loaded.spec.name or "")).exists()
        options = replace(options, name=earlier.name if earlier and not has_own else loaded.spec.name)
    usual = partial(plan_for_usual_build, loaded, given, machine or here)
    return create_planned(chosen, request, here, options, not loaded.pcs, usual)
