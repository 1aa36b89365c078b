"""Helpers for tests of choosing: refusals, and a catalogue that a test can edit."""

import contextlib
import re
import shlex
import shutil
from unittest import mock

import pytest

from provisioner.catalog import load
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from provisioner.operations import plan as operation
from provisioner.operations.plan import plan
from provisioner.system import datafiles
from tests.support.in_process import gpuenv


def refused(on, **request):
    with pytest.raises(GpuenvError) as caught:
        plan(Request(**request), on)
    return caught.value


def request_in(options):
    """The request that the command line makes of a suggested command's options."""
    with mock.patch.object(operation, "plan", side_effect=GpuenvError("unknown-release", "Read.", "")) as planned:
        gpuenv("plan", *shlex.split(options), "--gpu", "7.5")
    return planned.call_args.args[0]


def suggested(error):
    return [request_in(options) for options in re.findall(r"gpuenv create(.*)", error.hint)]


def forget_catalogue():
    """Make the next load start as it does in a new process."""
    for loader in (
        load.load_catalog,
        load.load_libraries,
        load.load_causes,
        load.load_card_names,
        load.load_knime_nodes,
    ):
        loader.cache_clear()


@contextlib.contextmanager
def copied_catalogue(folder, more_builds=""):
    """Has this process read a copy of envspecs/, with these rows added to builds.yaml."""
    shutil.copytree(datafiles.ENVSPECS, folder)
    with open(folder / load.BUILDS, "a", encoding="utf-8") as file:
        file.write(more_builds)
    forget_catalogue()
    try:
        with mock.patch.object(datafiles, "ENVSPECS", folder):
            yield folder
    finally:
        forget_catalogue()
