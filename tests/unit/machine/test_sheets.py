"""Files that hold several PCs: sheets, and saved outputs one after another."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provisioner.errors import Exit, GpuenvError
from provisioner.machine.room.saved_files import read_pcs
from provisioner.model import LINUX, WINDOWS
from provisioner.operations.detect import read_machine
from provisioner.operations.fleet import fleet
from provisioner.operations.spec import read_spec
from tests.support import CASES
from tests.support.in_process import answer
from tests.support.smi import QUERY

ROOM = """hostname,name,driver_version
pc01,NVIDIA GeForce RTX 3080,536.40
pc02,NVIDIA GeForce GTX 1080 Ti,440.100
pc03,Tesla T4,580.65.06
"""
THREE = [("pc01", ["8.6"], "536.40"), ("pc02", ["6.1"], "440.100"), ("pc03", ["7.5"], "580.65.06")]
BODY = ROOM.partition("\n")[2]
TABLE = {number: (CASES / f"smi/{number}.log").read_text() for number in range(201, 207)}
LIST = "GPU 0: Tesla T4 (UUID: GPU-1a)\n"


def detection(name, driver):
    return json.dumps({"schema": 1, "platform": LINUX, "driver": driver, "gpus": [{"name": name}]}, indent=1) + "\n"


@pytest.fixture
def saved(tmp_path):
    def saved(text, encoding="utf-8", name="room.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return str(tmp_path / name)

    return saved


def facts(pcs):
    return [(pc.name, [str(gpu.capability) for gpu in pc.machine.gpus], pc.machine.driver) for pc in pcs]


def error_of(action, *arguments):
    with pytest.raises(GpuenvError) as caught:
        action(*arguments)
    assert caught.value.status == Exit.USAGE
    return caught.value


@pytest.mark.parametrize(
    "text",
    [
        ROOM,
        BODY,
        "```csv\n" + ROOM.replace("Tesla T4", "\x1b[32mTesla T4\x1b[0m") + "```\n",
        ROOM.upper().replace("PC0", "pc0"),
        "sep=;\nPC;GPU;Driver\npc01;RTX 3080;536,4\npc02;gtx1080ti;440,1\npc03;T4;580.65.06\n",
        "GPU,,\nRoom 2.14, autumn\n,,\n\nComputer Name,Graphics card,Driver version\n,,\n" + BODY + ",,\n\n",
        'Name,Model,GPU,Version\npc01,3060,3080,31.0.15.3640\npc02,X,"6,1",\'440.100\npc03,X,sm_75,580.65.06\n',
        "Ordinateur,Carte graphique,Version du pilote\n" + BODY,
        "#TYPE Win32_VideoController\nPSComputerName,Name,DriverVersion\npc01,Intel(R) UHD 630,27.20.100.8681\n" + BODY,
        "Host,GPU,Name,Driver\n" + BODY.replace(",N", ",0,N").replace(",T", ",0,T"),
        "".join(f"hostname,name,driver_version\n{line}\n" for line in BODY.splitlines()),
        "| PC | GPU | Driver |\n|---|---|---|\n" + "".join(f"|{x}|\n" for x in BODY.replace(",", " | ").splitlines()),
    ],
)
def test_a_sheet_is_one_pc_a_row(saved, text):
    assert facts(read_pcs([saved(text)])) == THREE


CARDS = {"NVIDIA GeForce RTX 3080": "8.6", "rtx 2060 super": "7.5", "A100": "8.0", "Quadro P2000": "6.1"}
pcs = st.tuples(
    st.lists(st.sampled_from(list(CARDS)), min_size=1, max_size=3),
    st.sampled_from(["536.40", "560.70", "440.100", "470.86", "535.183.01"]),
    st.sampled_from([("Windows 11 Pro", WINDOWS), ("win10", WINDOWS), ("Ubuntu 22.04", LINUX), ("WSL2", LINUX)]),
)


@settings(max_examples=100)
@given(
    room=st.lists(pcs, min_size=1, max_size=4),
    order=st.permutations(range(5)),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    case=st.sampled_from([str, str.upper, str.lower]),
    point=st.sampled_from(".,"),
    note=st.text("ab ,;\t\n\"'\u00fc#", max_size=8),
)
def test_however_it_is_saved(tmp_path_factory, room, order, delimiter, quoting, encoding, case, point, note):
    rows = [list(map(case, ["PC", "GPU", "Driver", "OS", "Notes"]))]
    for n, (names, driver, (system, _)) in enumerate(room):
        number = driver if driver.count(".") == 2 else driver.rstrip("0").replace(".", point)
        rows += [[f"B\u00fcro {n}", case(name), number, case(system), note] for name in names] + [[""] * 5]
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, quoting=quoting)
    writer.writerows([["Our PCs", note], *([row[n] for n in order] for row in rows)])
    file = tmp_path_factory.mktemp("sheet") / "room.csv"
    file.write_bytes(out.getvalue().encode(encoding))
    found = read_pcs([str(file)])
    assert facts(found) == [(f"B\u00fcro {n}", [CARDS[x] for x in pc[0]], pc[1]) for n, pc in enumerate(room)]
    assert [pc.machine.platform for pc in found] == [platform for _, _, (_, platform) in room]


def test_a_pc_called_like_a_column_is_no_heading(saved):
    assert [pc.name for pc in read_pcs([saved("gpu1,Tesla T4\nserver,RTX 3080\n")])] == ["gpu1", "server"]


def test_a_detection_and_the_same_pcs_table_are_one_pc(saved):
    detected = json.dumps(answer("detect", "--from", CASES / "smi/204.log") | {"glibc": "2.17"})
    assert read_machine(saved(TABLE[204] + detected)).glibc == "2.17"


def test_a_pc_may_have_several_cards_or_none(saved):
    text = (
        "PC;GPU 1;GPU 2;Driver\na;T4;;535.54.03\nb;2x RTX 3090;GTX 1080;\nA;A100;;\nc;none;;\nd;AMD Radeon 780M;;24.1\n"
    )
    assert facts(read_pcs([saved(text)])) == [
        ("a", ["7.5", "8.0"], "535.54.03"),
        ("b", ["8.6", "8.6", "6.1"], None),
        ("c", [], None),
        ("d", [], None),
    ]


@pytest.mark.parametrize(
    ("text", "cards"),
    [
        ("name, driver_version\nTesla T4, 440.100\nTesla K80, 440.100\n", [2]),
        ("Index;Name;Driver_Version\n0;Tesla T4;440,1\n1;Tesla K80;440,1\n", [2]),
        ("Tesla T4, 440.100\nTesla K80, 440.100\n", [2]),
        ("Name,Driver Version\nTesla T4,440.100\nTesla K80,440.100\n", [2]),
        (f"{TABLE[206]}Tesla T4, 440.100\nTesla T4, 440.100\n{TABLE[206]}Tesla T4, 440.100\n", [0, 2, 0, 1]),
        ("$ nvidia-smi --query-gpu=name,uuid --format=csv\nname, uuid\nTesla T4, GPU-1\nTesla T4, GPU-2\n$\n", [2]),
        ("name, driver_version\nTesla T4, 440.100\nTesla K80, 470.86\n", [1, 1]),
        ("Tesla T4, 440.100\nTesla K80, 470.86\n", [1, 1]),
        ("name, driver_version\nTesla T4, 440.100\nTesla T4, 440.100\n" * 2, [2, 2]),
        ("0, Tesla T4, 440.100\n1, Tesla T4, 440.100\n0, Tesla K80, 440.100\n", [2, 1]),
        ("GPU,Driver\nTesla T4,440.100\nTesla K80,440.100\n", [1, 1]),
        ("asset_tag,name,driver_version\n17,Tesla T4,440.100\n18,Tesla K80,440.100\n", [1, 1]),
    ],
)
def test_without_names_only_a_query_of_one_pc_is_one_pc(saved, text, cards):
    assert [len(pc.machine.gpus) for pc in read_pcs([saved(text)])] == cards


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("pc04,RTX 3O80,536.23", "RTX 3O80"),
        ("pc04,TITAN,536.23", "different compute capabilities"),
        ("pc04,RTX 3080,12.2", "CUDA version"),
        ("pc04,RTX 3080,536,23", "4 cells"),
        ("pc04,,536.23", "no card"),
        (",RTX 3080,536.23", "no name"),
        ("PC01,RTX 3080,551.23", "line 2"),
        ('pc04,"RTX 3080,536.23\npc05,T4,536.23', "can't be read"),
        ("pc04,99x T4,536.23", "more than 64"),
    ],
)
def test_a_bad_row_is_named(saved, row, said):
    file = saved(f"{ROOM}\n{row}\n")
    message = error_of(read_pcs, [file]).message
    assert message.startswith(f"{file}, line 6: ") and said in message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("PC,GPU,OS\na,T4,Windows and Linux\n", "line 2: 'Windows and Linux'"),
        ("PC,Driver\na,536.23\n", "line 1: no column names the cards"),
        ("a,RTX 3O80,536.23\nb,RTX 3080,536.23\n", "line 1: "),
        (TABLE[201] + TABLE[204][:250], "not the lines that name the cards"),
        (detection("T4", "440.100") + '{"gpus": []}', "line 11, doesn't describe a machine"),
        ("PK\x03\x04", "workbook"),
    ],
)
def test_a_bad_file_is_named(saved, text, said):
    assert said in error_of(read_pcs, [saved(text)]).message


@given(st.integers(0, len(ROOM)), st.integers(0, len(ROOM)), st.text(',;"\n\0#=| 1x', max_size=5))
def test_a_damaged_sheet_gives_pcs_or_a_usage_error(tmp_path_factory, start, end, junk):
    file = tmp_path_factory.mktemp("sheet") / "room.csv"
    file.write_text(ROOM[:start] + junk + ROOM[end:])
    try:
        assert read_pcs([str(file)])
    except GpuenvError as error:
        assert error.status == Exit.USAGE and error.message.startswith(str(file))


OUTPUTS = [*TABLE.values(), detection("RTX 3080", "470.86"), "GPU 0: Tesla K80 (UUID: GPU-2b)\n", QUERY]


@given(
    st.lists(st.sampled_from(OUTPUTS), min_size=2, max_size=4), st.sampled_from(["== {} ==\n", "me@{}:~$ nvidia-smi\n"])
)
def test_outputs_in_one_file_read_as_they_do_in_a_file_each(tmp_path_factory, outputs, heading):
    folder = tmp_path_factory.mktemp("outputs")
    texts = {f"pc{n}": heading.format(f"pc{n}") + output for n, output in enumerate(outputs)}
    for name, text in {**texts, "all": "\n".join(texts.values())}.items():
        (folder / name).write_text(text)
    together = {pc.name: pc.machine for pc in read_pcs([str(folder / "all")])}
    assert together == {name: read_machine(folder / name) for name in texts}


@pytest.mark.parametrize(
    ("text", "cards"),
    [
        (TABLE[201] + TABLE[204] + TABLE[203], [1, 2, 1]),
        (TABLE[201] * 2, [1, 1]),
        (LIST + LIST.replace("0:", "1:") + LIST, [2, 1]),
        (QUERY + QUERY.replace("536.23", "551.23"), [1, 1]),
        (QUERY + LIST + QUERY + LIST, [1, 1]),
        (TABLE[201] + LIST, [1, 1]),
        ("<nvidia_smi_log>\n<gpu>\n<product_name>Tesla T4</product_name>\n<a>1, 2</a>\n</gpu>\n" * 2, [1, 1]),
        (f"Hello, RTX 3080, 536.23\n{TABLE[201]}{TABLE[204]}", [1, 2]),
        (detection("T4", "440.100") * 3, [1, 1, 1]),
        (json.dumps([json.loads(detection("T4", "440.100"))] * 2), [1, 1]),
    ],
)
def test_outputs_without_headings_are_numbered(saved, text, cards):
    found = read_pcs([saved(text)])
    assert [(pc.name, len(pc.machine.gpus)) for pc in found] == [(f"room-{n}", x) for n, x in enumerate(cards, 1)]


def test_a_command_for_one_machine_takes_no_pc_of_several_unasked(saved):
    for text, part, driver in ((ROOM, "PC02", "440.100"), (TABLE[201] + TABLE[204], "2", "510.108.03")):
        file = saved(text, name="room #1.txt")
        for words in (("detect", "--from"), ("plan", "--machine")):
            assert answer(*words, file, status=2)["error"]["code"] == "several-machines"
        assert answer("detect", "--from", f"{file}#{part}")["driver"] == driver
    assert error_of(read_machine, f"{file}#3").code == "no-such-pc"
    assert read_machine(saved(TABLE[204] * 2)).driver == "510.108.03"


def test_two_sheets_may_use_the_same_names(saved):
    files = [saved(ROOM, name=name) for name in ("a.csv", "b.csv")]
    assert len({pc.name for pc in read_pcs([*files, f"{files[0]}#pc01"])}) == 6


@pytest.mark.parametrize(
    "text",
    [
        ROOM + 'odd: #1,NVIDIA Graphics Device,580.65.06\n"a, b",T4,not installed\nc,none,\npc03,T4,\n',
        "PC;GPU;Driver;OS\na;RTX 3080;536,4;Windows\nb;GeForce ...;551,23;WSL\n",
        "".join(TABLE.values()),
    ],
)
def test_the_written_spec_gives_the_same_pcs(saved, tmp_path, text):
    def told(room):
        return [
            (*facts([seat.pc]), seat.pc.machine.platform, seat.pc.machine.wsl, seat.verdict, seat.stack)
            for seat in room.seats
        ]

    first = fleet([saved(text)], output=tmp_path / "specs/room.yml").fleet
    again = fleet([], spec_file=tmp_path / "specs/room.yml").fleet
    assert len(first.seats) > 1 and (told(again), again.stacks) == (told(first), first.stacks)


def test_a_spec_and_the_command_read_a_sheet(saved):
    file = saved(ROOM, "utf-16")
    assert facts(read_spec(saved("machines:\n  - room.csv\n", name="lab.yml")).pcs) == THREE
    assert [each["name"] for each in answer("fleet", file)["machines"]] == ["pc01", "pc02", "pc03"]
