"""add, drop and update under Wine, with micromamba.exe and uv.exe, in an env that has Python and stand-ins for CUDA."""

import os

import pytest

from tests.support import wine, wine_env, wine_stack


@pytest.mark.extended
def test_add_drop_and_update():
    with wine.user("Jürgen Müller") as pc, wine_stack.micromamba_release() as release:

        def gpuenv(*arguments):
            print(*arguments, flush=True)
            return pc.answer(*arguments, "--verify", "none", machine=wine_stack.MACHINE, env=release)

        options = ("--no-tf", "--cuda", "10.1", "--python", "3.10", "--channel", wine_stack.channel())
        prefix = wine.local(gpuenv("create", "--name", "env", *options)["prefix"])
        gpuenv("add", "env", "tqdm==4.60.0")
        assert pc.run(prefix / "Scripts/tqdm.exe", "--version").stdout == "4.60.0\n"
        gpuenv("add", "env", "--conda", "yaml")
        assert (prefix / "Library/bin/yaml.dll").is_file()
        inside_r = wine_env.run_as_reticulate(pc, prefix, "import ctypes, ssl, tqdm; print(1, flush=True)")
        assert inside_r.stdout == "1\n", inside_r.stderr
        gpuenv("drop", "env", "tqdm", "yaml")
        assert not (prefix / "Scripts/tqdm.exe").exists() and not (prefix / "Library/bin/yaml.dll").exists()
        gpuenv("update", "env", "--python", "3.8")
        assert pc.run(prefix / "gpuenv/python.exe", "-V").stdout.startswith("Python 3.8.")
        assert os.listdir(prefix.parent) == ["env"]
