"""Where gpuenv, on Windows Python under Wine, puts R's setting and a wrapped kernel's launcher."""

import json

import pytest

from provisioner.envs import prefixes
from provisioner.model import WINDOWS, Env, Machine, Stack
from tests.support import wine, wine_env
from tests.support.toy_env import put


def test_r_gets_a_python_that_needs_no_conda():
    code = "import os, sqlite3, ssl, zlib, tensorflow; print(os.environ['GREETING'], flush=True)"
    with wine.user("Jürgen Müller") as pc:
        done = wine_env.run_as_reticulate(pc, wine_env.make(pc, "tf"), code)
        assert (done.stdout, done.stderr) == ("50% & more!\n", "")


@pytest.mark.extended
def test_r_and_jupyter_get_windows_places_and_paths():
    with wine.user("Jürgen") as pc:
        prefix = pc.home / "tf env"
        for name in ("python.exe", "gpuenv/python.exe", "gpuenv/run.exe"):
            put(prefix / name)
        prefixes.write(Env(str(prefix), Stack(WINDOWS, "2.10.1", "3.10", "11.2", "8.1"), Machine(WINDOWS)))
        spec = put(pc.home / "AppData/Roaming/jupyter/kernels/other/kernel.json", '{\r\n"argv": ["other.exe"]\r\n}')
        before = spec.read_bytes()
        renviron = wine.local(pc.answer("register", prefix, "r")["files"][0])
        try:
            python = wine.windows(prefix / "python.exe").replace("\\", "/")
            assert renviron.parts[-2:] == ("Documents", ".Renviron")
            assert renviron.read_text() == f"RETICULATE_PYTHON='{python}'\n"
            pc.answer("register", prefix, "jupyter", "--wrap", "other")
            assert json.loads(spec.read_text())["argv"] == [wine.windows(prefix / "gpuenv/run.exe"), "other.exe"]
        finally:  # every account under Wine has the same Documents
            pc.answer("remove", prefix, "--yes")
        assert spec.read_bytes() == before and not renviron.exists()
