"""A stored file with a wrong field gets its own error, which names the field. Odd but valid values survive."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.bundles import manifest
from provisioner.envs import record
from provisioner.errors import GpuenvError
from provisioner.hosts.edits import ledger
from provisioner.machine import machine_file
from provisioner.model import LINUX, Machine
from provisioner.packages import lockfile
from tests.support.format_1 import FORMAT_1

READERS = {
    "record.json": (record.loads, "damaged-record"),
    "ledger.json": (ledger.loads, "damaged-ledger"),
    "bundle/gpuenv-bundle.json": (manifest.loads, "bad-bundle"),
    "pc03.json": (lambda content, source: machine_file.from_json(json.loads(content), source), "bad-machine-file"),
}
UNDECODABLE = "/home/j\udcfcrgen"  # how Python gives a path that isn't UTF-8


def refusal(name, content):
    read, code = READERS[name]
    with pytest.raises(GpuenvError) as caught:
        read(content, "it")
    assert (caught.value.code, caught.value.status) == (code, 2)
    return caught.value.message


@pytest.mark.parametrize(
    ("name", "old", "new", "said"),
    [
        ("record.json", b'"format": 1', b'"format": "1"', "it has no format"),
        ("record.json", b'"adopted": false,', b"", "`adopted` is missing"),
        ("record.json", b'"ready": true', b'"ready": "no"', "`ready` must be true or false, not 'no'"),
        ("record.json", b'"file": "libcudnn.so.9"', b'"file": 9', "`stack.libraries[6].file` must be text in quotes"),
        ("record.json", b"81559", b"-1", "`machine.gpus[0].memory_mib` must be a whole number, not -1"),
        ("ledger.json", b'"layers"', b'"other"', "`files[0].layers` is missing"),
        ("ledger.json", b"u00c3", b"u20ac", "is damaged"),
        ("bundle/gpuenv-bundle.json", b'"size": 575', b'"size": []', "its list of files can't be read"),
        ("pc03.json", b'"error"', b'"fatal"', '`findings[0].severity` must be text in quotes, such as "warning"'),
        ("pc03.json", b'"2.36"', b'"2.36\\n"', '`glibc` must be text in quotes, such as "2.31"'),
        ("pc03.json", b'"gpus": []', b'"gpus": ["T4"]', "`gpus[0]` must be an object"),
    ],
)
def test_the_error_names_the_field(name, old, new, said):
    assert said in refusal(name, (FORMAT_1 / name).read_bytes().replace(old, new))


def test_a_locks_error_names_the_field():
    with pytest.raises(GpuenvError, match=r"`stacks\[0\].conda\[0\].size` must be a whole number, not 'big'"):
        lockfile.loads((FORMAT_1 / "course.lock").read_text().replace("size: 2247", "size: big"), "it")


def slots(data):
    """Every place in parsed JSON that holds a value, as its list or object and its index or key."""
    for key in range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ():
        yield data, key
        yield from slots(data[key])


@pytest.mark.parametrize("name", READERS)
@given(st.data(), st.sampled_from([None, True, -1, 1.5, "", "€", UNDECODABLE, [], [[]], {}, {"a": None}]))
def test_no_value_in_any_place_crashes_a_reader(name, choices, value):
    read, code = READERS[name]
    data = json.loads((FORMAT_1 / name).read_bytes())
    places = list(slots(data))
    holder, key = places[choices.draw(st.integers(0, len(places) - 1))]
    holder[key] = value
    try:
        read(json.dumps(data).encode(), "it")
    except GpuenvError as error:
        assert error.code == code


def test_keys_from_a_later_gpuenv_are_skipped():
    content = (FORMAT_1 / "record.json").read_bytes()
    assert record.loads(content.replace(b"{", b'{"later": [1],'), "it") == record.loads(content, "it")


def test_null_in_a_machine_file_means_unknown():
    data = {"platform": LINUX, "gpus": [], "driver": None, "wsl": None, "findings": None}
    assert machine_file.from_json(data, "it") == Machine(LINUX)


def test_a_path_that_is_not_utf_8_survives():
    env = record.loads((FORMAT_1 / "record.json").read_bytes(), UNDECODABLE)
    env = replace(env, source=UNDECODABLE, forced=True, added=("tqdm",))
    assert record.loads(record.dumps(env).encode(), UNDECODABLE) == env
    layers = (ledger.Layer(UNDECODABLE, {"KEY": UNDECODABLE}),)
    entry = ledger.Entry(UNDECODABLE, "r", "renviron", bytes(range(256)), None, layers, (UNDECODABLE,))
    assert ledger.loads(ledger.dumps([entry]), "it") == [entry]
