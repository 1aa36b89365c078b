"""A bundle for Windows, made on Linux and installed under Wine."""

import json
import shutil

import pytest

from tests.support import wine, wine_stack
from tests.support.real import unpacked_bundle


@pytest.mark.extended
def test_a_windows_bundle_from_linux_installs_under_wine():
    channel = wine_stack.channel()
    spec = f"tensorflow: 2.3\nchannels: [{channel}]\nmachines: [{{platform: win-64, gpu: RTX 2060 SUPER}}]\n"
    with wine.user("Jürgen (lab)") as pc:
        folder = unpacked_bundle(spec, pc.home / "course bundle", "--channel", channel)
        # micromamba.exe aborts on Wine's own C runtime. Windows has the real one.
        for place in (folder / "micromamba/win-64", pc.home / "gpuenv/cache/micromamba/2.3.3-win-64"):
            place.mkdir(parents=True, exist_ok=True)
            shutil.copy(wine.python().with_name("ucrtbase.dll"), place)
        bare = {"env": {"GPUENV_CACHE": ""}, "machine": wine_stack.MACHINE}
        done = pc.run("cmd", "/d", "/c", r".\install.bat", "--verify", "libraries", "--json", cwd=folder, **bare)
        assert done.returncode == 0, done.stderr + done.stdout
        assert json.loads(done.stdout)["verification"]["device"] == "gpu"
        assert not (pc.home / "gpuenv/cache/solve").exists()
        done = pc.run(
            pc.home / "gpuenv/bin/gpuenv.exe", "create", "--bundle", folder, "--verify=none", "--json", **bare
        )
        assert json.loads(done.stdout)["changed"] is False, done.stderr
