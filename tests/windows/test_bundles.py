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


@pytest.mark.extended
def test_a_labs_own_command_and_script_add_the_new_files_to_its_env():
    channel = wine_stack.channel()
    spec = f"tensorflow: 2.3\nchannels: [{channel}]\nmachines: [{{platform: win-64, gpu: RTX 2060 SUPER}}]\n"
    with wine.user("admin") as pc:
        home, first = pc.home / "R&D lab", unpacked_bundle(spec, pc.home / "week 1", "--channel", channel)
        more = ("--channel", channel, "--since", first)
        fifth = unpacked_bundle(f"{spec}pip: [tqdm]\n", pc.home / "week 5", *more)
        (place := home / "cache/micromamba/2.3.3-win-64").mkdir(parents=True)
        for folder in (first / "micromamba/win-64", place):
            shutil.copy(wine.python().with_name("ucrtbase.dll"), folder)

        def run(*command, home="", cwd=None, status=0):
            variables = {"GPUENV_CACHE": "", "GPUENV_HOME": home}
            done = pc.run(*command, "--json", env=variables, machine=wine_stack.MACHINE, cwd=cwd)
            assert done.returncode == status, done.stderr + done.stdout
            return json.loads(done.stdout) if done.stdout else done.stderr

        script, command = ("cmd", "/d", "/c", r".\install.bat", "--update", "--verify=none"), home / "bin/gpuenv.exe"
        assert "without --since" in run(*script, home=home, cwd=fifth, status=2)
        prefix = run(*script, home=home, cwd=first)["prefix"]
        for part in ("pkgs", "uv", "wheels"):
            shutil.rmtree(home / "cache" / part)
        updated = run(command, "create", "--bundle", fifth, "--update", "--verify=none")
        assert (updated["prefix"], updated["changed"]) == (prefix, True)
        assert run(*script, home=home, cwd=fifth)["changed"] is False
        assert run(command, "verify", "course", "--level", "libraries", "--lock", fifth)["device"] == "gpu"
        assert (home / "envs/course/Scripts/tqdm.exe").exists()
