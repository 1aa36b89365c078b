import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import uv

from tests.support import CASES, TESTS, answer, codes, gpuenv

NO_TOOLS = {"PATH": "/nowhere", "HTTPS_PROXY": "http://127.0.0.1:9"}


def test_a_refusal_reads_as_designed_and_touches_nothing(own_home):
    done = gpuenv("create", "--tf", "2.3", machine="rtx3080")
    assert (done.returncode, done.stdout) == (3, "")
    assert done.stderr.splitlines() == [
        "TensorFlow 2.3 can't use your GeForce RTX 3080.",
        "It is built on CUDA 10.1, which stops at compute capability 7.5; this card is 8.6.",
        "The nearest version that works here is 2.4:  gpuenv create --tf 2.4",
    ]
    assert not (own_home / ".conda").exists()


def test_the_command_that_a_refusal_offers_keeps_the_place_and_the_card(tmp_path):
    own = ["--prefix", str(tmp_path / "Ann's env"), "--gpu", "RTX 3080"]
    hint = answer("create", "--tf", "2.3", *own, status=3)["error"]["hint"]
    assert shlex.split(hint.partition(":  ")[2]) == ["gpuenv", "create", "--tf", "2.4", *own]


def test_a_refusal_for_a_hidden_card_says_how_to_leave_it_out():
    hiding = {"machine": "mixed", "env": {"CUDA_VISIBLE_DEVICES": "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}}
    line = answer("plan", "--tf", "2.3", status=3, **hiding)["error"]["hint"].splitlines()[1]
    assert "hides the NVIDIA GeForce RTX 3090" in line
    assert answer("plan", "--tf", "2.3", *line.partition(":  ")[2].split(), **hiding)["cuda"] == "10.1"
    assert "hides" not in answer("plan", "--tf", "2.3", status=3, machine="mixed")["error"]["hint"]


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("--for knime-tf2 --for knime-keras --gpu 7.5", 3, "gpuenv create --for knime-keras"),
        ("--gpu 3.0", 3, "--tf 2.22 --cpu"),
        ("--tf >=2.23", 2, "--force"),
        ("--tf 2.23.0rc0 --force", 2, "pre-release"),
        ("--tf 2.3 --pip keras==2.15.0", 3, "keras<2.5"),
    ],
)
def test_a_refusal_leads_somewhere(words, status, said):
    done = gpuenv("plan", *words.split())
    assert done.returncode == status and said in done.stderr


def test_a_release_newer_than_the_catalogue_may_have_a_newer_python():
    assert answer("plan", "--tf", "2.23", "--force", "--python", "3.15")["python"] == "3.15"


def test_detect_feeds_plan(tmp_path):
    saved = tmp_path / "pc.json"
    saved.write_text(gpuenv("detect", "--json", machine="rtx2080s").stdout)
    planned = answer("plan", "--machine", saved, env=NO_TOOLS)
    assert [planned[key] for key in ("schema", "tensorflow", "python", "cuda")] == [1, "2.3.4", "3.8", "10.1"]
    assert answer("detect", "--from", CASES / "smi/203.log")["gpus"][0]["compute_capability"] == "8.9"


def test_versions_needs_no_tools():
    found = answer("versions", "--gpu", "rtx3080", "--platform", "win-64", env=NO_TOOLS)["versions"]
    verdicts = {each["tensorflow"]: (each["verdict"], codes(each, "error")) for each in found}
    assert verdicts["2.10"] == ("native", [])
    assert verdicts["2.11"] == ("refused", ["cpu-only-build"])


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["plan", "--nonsense"], 2, "usage"),
        (["verify"], 2, "usage"),
        (["verify", "nothing"], 2, "no-such-env"),
        (["plan", "--tf", "x"], 2, "bad-version"),
        (["create", "--name", "../up"], 2, "bad-name"),
        (["create", "--platform", "win-64"], 2, "other-platform"),
        (["plan", "--gpu", "none", "--require-gpu"], 3, "no-gpu"),
    ],
)
def test_a_failure_is_json_too(arguments, status, code):
    error = answer(*arguments, status=status)["error"]
    assert error["code"] == code and error["message"] and error["hint"]


@pytest.mark.real
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_when_installed_elsewhere(source, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    checkout = tmp_path / "checkout"
    run("git", "clone", "-q", TESTS.parent, checkout)
    target = f"git+{checkout.as_uri()}"
    if source == "wheel":
        run(uv.find_uv_bin(), "build", "-q", "--python", sys.executable, "--out-dir", "dist", checkout)
        target = next(tmp_path.glob("dist/*.whl"))
    run(uv.find_uv_bin(), "venv", "--python", sys.executable, "venv")
    run(uv.find_uv_bin(), "pip", "install", "--python", "venv", target)
    shutil.rmtree(checkout)
    assert "protobuf==3.20" in run("venv/bin/gpuenv", "plan", "--tf", "2.3", "--gpu", "7.5")
    installed = next(tmp_path.glob("venv/lib/*/site-packages"))
    for name in run(
        "git", "-C", TESTS.parent, "ls-tree", "-r", "--name-only", "HEAD", "provisioner", "envspecs"
    ).split():
        assert Path(installed, name).exists()
