"""Plan and create from a spec or an environment.yml."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from provisioner.building.ensure import machine_to_build_on, with_build_options
from provisioner.building.prepare import create_planned
from provisioner.decide.reconcile import with_constraints
from provisioner.decide.request import Request
from provisioner.model import Machine, Plan
from provisioner.operations.create import Created, Options
from provisioner.project import environment_yml, spec
from provisioner.project.requirements_txt import Includes
from provisioner.project.spec import NodeReader
from provisioner.project.spec_machines import pcs_of_entry
from provisioner.project.spec_request import LoadedSpec, check_spec, choose_for_spec, with_spec
from provisioner.system import files, yaml_file

__all__ = ["create_from_spec", "plan_from_spec", "read_spec"]


def read_spec(path: str | Path, force: bool = False) -> LoadedSpec:
    """Read a spec or an environment.yml, with the files that it names. "-" is standard input."""
    source = "standard input" if str(path) == "-" else str(path)
    text = spec.with_plain_spaces(files.read_text(path))
    root = yaml_file.load(text, source, spec.CODE)
    folder, read, includes = Path(path).parent, NodeReader(source), Includes(files.read_text, os.environ)
    if environment_yml.is_environment(root):
        parsed = environment_yml.parse(root, text, source, folder, includes)
    else:
        parsed = spec.parse(root, source, folder, includes)
    numbered = enumerate(parsed.machines, 1)
    pcs = tuple(pc for number, entry in numbered for pc in pcs_of_entry(entry, number, folder, read))
    if not parsed.is_environment_yml:
        check_spec(parsed, pcs, read, force)
    return LoadedSpec(parsed, pcs, str(path))


def plan_from_spec(lab: LoadedSpec, given: Request, machine: Machine) -> tuple[Plan, Request]:
    """Choose the versions for a spec. If it lists machines, they are those that `fleet` would choose for this PC."""
    chosen, request = choose_for_spec(lab, with_spec(given, lab), machine)
    return replace(chosen, stack=with_constraints(chosen.stack, request.constraints)), request


def create_from_spec(
    path: str | Path, given: Request | None = None, machine: Machine | None = None, options: Options | None = None
) -> Created:
    """Build the env of a spec or an environment.yml. `given` adds to it, as the command line's options do."""
    given, options = given or Request(), options or Options()
    loaded = read_spec(path, given.force)
    here = machine_to_build_on(given, machine)
    chosen, request = plan_from_spec(loaded, with_build_options(given, options), machine or here)
    if options.name is None and options.prefix is None:
        options = replace(options, name=loaded.spec.name)
    return create_planned(chosen, request, here, options)
