"""gpuenv's own downloader, against a server that misbehaves."""

import itertools

import pytest

from provisioner.errors import GpuenvError
from tests.support.network import CAUSES, DATA, FAULTS, TRANSIENT, fetch, misbehave
from tests.support.server import Server
from tests.support.toy_env import put


@pytest.fixture
def served(tmp_path):
    (tmp_path / "file").write_bytes(DATA)
    with Server(tmp_path) as server:
        yield server


@pytest.mark.parametrize("fault", TRANSIENT)
def test_the_downloader_retries(fault, served):
    misbehave(served, "file", [fault] * 2)
    assert fetch(served) == DATA and len(served.requests) >= 3


@pytest.mark.parametrize("fault", FAULTS)
def test_the_downloader_gives_up_and_names_the_cause(fault, served):
    misbehave(served, "file", itertools.repeat(fault))
    with pytest.raises(GpuenvError, match=CAUSES[fault]) as caught:
        fetch(served, timeout=0.3 if fault == "stall" else 3)
    assert (caught.value.code, len(served.requests)) == (("not-found", 1) if fault == "404" else ("network", 5))
    assert not (served.root / "cache/file").exists()


def test_a_download_goes_on_for_as_long_as_it_gets_further(served):
    served.faults.append(lambda handler: handler.send_file(DATA, cut_at=70_000))
    assert fetch(served) == DATA and len(served.requests) > 6


@pytest.mark.parametrize("left", [b"wrong", DATA + b"more"], ids=["wrong", "long"])
@pytest.mark.parametrize("name", ["file", "file.part"])
def test_a_bad_earlier_download_is_replaced(name, left, served):
    put(served.root / "cache" / name).write_bytes(left)
    assert fetch(served) == DATA
