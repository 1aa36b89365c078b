"""`plan`, and the refusals that it shares with `create`."""

import shlex

import pytest

from tests.support import CASES
from tests.support.in_process import answer, gpuenv

NO_TOOLS = {"PATH": "/nowhere", "HTTPS_PROXY": "http://127.0.0.1:9"}


def test_a_refusal_reads_as_designed_and_touches_nothing(own_home, tmp_path):
    done = gpuenv("create", "--tf", "2.3", machine="rtx3080", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (3, "")
    assert done.stderr.splitlines() == [
        "TensorFlow 2.3 can't use your GeForce RTX 3080.",
        "It is built on CUDA 10.1, which stops at compute capability 7.5; this card is 8.6.",
        "To run 2.3 code on this card, with TensorFlow 2.5 in its place:  gpuenv create --tf 2.3 --compat",
        "The nearest version that works here is 2.4:  gpuenv create --tf 2.4",
    ]
    assert not (own_home / ".conda").exists()


def test_the_command_that_a_refusal_offers_keeps_the_place_and_the_card(tmp_path):
    own = ["--prefix", str(tmp_path / "Ann's env"), "--gpu", "RTX 3080"]
    hint = answer("create", "--tf", "2.3", *own, status=3)["error"]["hint"]
    assert shlex.split(hint.rpartition(":  ")[2]) == ["gpuenv", "create", "--tf", "2.4", *own]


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
