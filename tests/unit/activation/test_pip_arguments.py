"""Where the hook's module for pip sends a `pip install`."""

import pytest

from provisioner.activation.shells import fill
from tests.support.toy_env import put


def steered(line, site, personal, writable):
    module, arguments = {}, line.split()
    exec(fill("pip.py.in"), module)
    module["can_write"] = lambda folder: writable
    module["steer"](arguments, str(site), str(personal))
    return " ".join(arguments)


@pytest.mark.parametrize("writable", [True, False])
@pytest.mark.parametrize(
    "line",
    [
        "train.py install --user",
        "pip-compile install",
        "pip list --user",
        "pip show install",
        "pip help install",
        "pip install --target lib six",
        "pip install -tlib six",
        "pip install --no-user --prefix=/build six",
        "pip --python other install --user six",
    ],
)
def test_any_other_command_stays_as_it_is(tmp_path, line, writable):
    assert steered(line, tmp_path, tmp_path / "own", writable) == line and not (tmp_path / "own").exists()


@pytest.mark.parametrize("program", ["-m", "/env/bin/pip", "pip3.8", "pip.exe", "pip-script.py"])
def test_user_means_the_env_for_its_owner(tmp_path, program):
    line = steered(f"{program} -q install --user six", tmp_path, tmp_path / "own", writable=True)
    assert line == f"{program} -q install --no-user six"


def test_others_get_a_folder_of_their_own_and_keep_to_the_envs_versions(tmp_path):
    infos = ("six-1.0-py3.8.egg-info", "Six-1.16.0.dist-info", "ruamel.yaml-0.18.dist-info", "odd-1.0_x.dist-info")
    for name in (*infos, "tf_keras-2.16.0rc1+local.dist-info", "six"):
        put(tmp_path / "site" / name / "METADATA")
    own = tmp_path / "own"
    line = steered("pip install --user tqdm", tmp_path / "site", own, writable=False)
    assert line == f"pip install --no-user --prefix {own} --constraint {own}/env-versions.txt tqdm"
    pins = (own / "env-versions.txt").read_text().split()
    assert sorted(pins) == ["ruamel-yaml==0.18", "six==1.16.0", "tf-keras==2.16.0rc1+local"]
