"""An env remembers what was asked for."""

from pathlib import Path

from provisioner.decide.commands import rebuild_fix
from provisioner.operations.envs import find
from tests.support import answer, tiny
from tests.support.doctor import finding
from tests.support.tiny import NAME, create


def test_the_suggested_rebuild_gives_the_same_env_from_any_folder(mirror, tmp_path):
    (tmp_path / "lab.yml").write_text("name: lab\ntensorflow: 2.22\npython: 3.11\npip: [tqdm]\nvariables: {A: b}\n")
    answer("create", "--spec", "lab.yml", "--conda", "hello", "--verify", "none", cwd=tmp_path)
    before = find("lab")
    assert (before.request.pip, before.request.conda) == (("tqdm",), ("hello",))
    assert answer(*rebuild_fix(before).argv[1:], "--verify", "none", cwd="/")["changed"]
    assert find("lab").stack == before.stack and ("A", "b") in before.stack.variables


def test_the_record_holds_no_login(mirror):
    address = f"{mirror.url}/conda/conda-forge"
    prefix = Path(create("--verify", "none", "--channel", address.replace("://", "://me:hunter2@"))["prefix"])
    assert find(NAME).request.channels == (address,)
    assert "hunter2" not in (prefix / "gpuenv/record.json").read_text()


def test_a_replacement_keeps_what_was_added_and_names_what_is_no_longer_asked_for(mirror):
    tiny.wheel(mirror.root, "plots", "1.0.0", ['tqdm; extra == "bars"'])
    tiny.index_wheels(mirror.root)
    create("--verify", "none", "--conda", "hello")
    answer("add", NAME, "plots[bars]", "--verify", "none")
    done = create("--replace", "--verify", "none")
    assert finding(done, "packages-removed")["evidence"] == ["hello 1.0 0 (conda)"]
    assert finding(done, "packages-kept")["evidence"] == ["plots 1.0.0", "tqdm 4.0.0"]
    assert len(finding(create("--replace", "--fresh", "--verify", "none"), "packages-removed")["evidence"]) == 2
