"""Sizes, `clean` and personal packages under Wine, in an env that has Python and stand-ins for CUDA."""

import shutil
import subprocess

import pytest

from tests.support import wine, wine_stack

CLEAN_WHILE_IT_RUNS = """
import subprocess, sys
child = subprocess.Popen([sys.argv[1], "-uc", "import ctypes, ssl; print(); input(); import json"], stdin=-1, stdout=-1)
child.stdout.readline()
status = subprocess.call([sys.executable, "-m", "provisioner", "clean", "--all", "--yes", "--json"])
child.communicate(b"\\n")
sys.exit(status or child.returncode)
"""


def du(folder):
    return int(subprocess.check_output(["du", "-sb", folder], text=True).split()[0])


@pytest.mark.extended
def test_sizes_cleaning_and_personal_packages():
    with wine.user("Jürgen Müller") as pc, wine_stack.micromamba_release() as release:
        pc.env |= {**release, "GPUENV_CACHE": ""}  # the usual place, and not the cache that other tests share
        cache = pc.home / "gpuenv/cache"
        shutil.copytree(wine.DRIVE / "cache/micromamba", cache / "micromamba")  # with the runtime that Wine lacks
        options = ("--no-tf", "--cuda", "10.1", "--python", "3.8", "--channel", wine_stack.channel())
        made = pc.answer("create", "--name", "env", *options, "--verify", "none", machine=wine_stack.MACHINE)
        prefix = wine.local(made["prefix"])
        python = prefix / "gpuenv/python.exe"

        listed = pc.answer("list")
        assert listed["envs"][0]["disk_mb"] == pytest.approx(du(prefix) / 10**6, rel=0.05)
        assert listed["disk_mb"] == pytest.approx(du(pc.home) / 10**6, rel=0.05)
        pc.answer("clean", "--yes")
        assert list(cache.glob("pkgs/python-3.8*/python.exe"))
        done = pc.run(wine.python(), "-c", CLEAN_WHILE_IT_RUNS, python)
        assert done.returncode == 0, done.stderr + done.stdout
        assert pc.answer("clean", "--all", "--yes")["findings"] == [] and du(cache) < 10**6

        done = pc.run(prefix / "gpuenv/run.exe", "pip", "install", "--user", "six")
        assert (prefix / "Lib/site-packages/six.py").exists(), done.stderr
        # Wine has one account, so a flag that binds even root stands in for another's rights.
        if subprocess.run(["chattr", "+i", prefix / "Lib/site-packages"]).returncode:
            pytest.skip("no folder can be made read-only here")
        try:
            added = pc.answer("add", "env", "tqdm", machine=wine_stack.MACHINE)
            assert wine.local(added["personal_folder"]).is_relative_to(pc.home / "gpuenv/personal")
            assert pc.run(python, "-c", "import tqdm, colorama").returncode == 0
            assert [each["name"] for each in pc.answer("drop", "env", "tqdm")["removed"]] == ["colorama", "tqdm"]
        finally:
            subprocess.run(["chattr", "-i", prefix / "Lib/site-packages"], check=True)
