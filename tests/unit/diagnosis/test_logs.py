"""A log is read the same however it was saved or pasted, and however long it is."""

import itertools
import json
import re
import textwrap
import time
import tracemalloc
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.catalog.load import load_causes
from provisioner.diagnosis.logs import clean, match
from provisioner.errors import GpuenvError
from provisioner.operations.explain import LIMIT, explain, explain_text
from tests.support.in_process import answer
from tests.support.logs import EXPECTED, REPORTS, SMI, WRONG, cause, from_bytes, sample


def each_line(change):
    return lambda text: "\n".join(map(change, text.splitlines())).encode()


def cut(width):
    return each_line(lambda line: "\n".join(line[at : at + width] for at in range(0, len(line), width)))


PASTES = {
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be without a mark": lambda text: text.encode("utf-16-be"),
    "utf-16 appended to utf-8": lambda text: b"x" * 600 + b"\n" + text.encode("utf-16-le"),
    "cp1252 with curly quotes": lambda text: re.sub(r"'([^'\n]*)'", "‘\\1’", text).encode("cp1252", "replace"),
    "utf-16-le without a mark": lambda text: text.encode("utf-16-le"),
    "utf-16 cut inside a letter": lambda text: text.encode("utf-16") + b"x",
    "utf-8 with a stray byte": lambda text: b"\xe9\n" + re.sub(r"'([^'\n]*)'", "‘\\1’", text).encode(),
    "utf-8 cut inside a progress bar": lambda text: f"━━\n{text}".replace("'", "’").encode()[1:],
    "one line": lambda text: text.replace("\n", " ").encode(),
    "no line breaks": lambda text: re.sub(r"\n(?=\d{4}-)", "", text).encode(),
    "colour": each_line(lambda line: f"\x1b[1;31m{line}\x1b[0m"),
    "quoted": each_line(lambda line: f"> {line}"),
    "compose": each_line(lambda line: f"web_1  | {line}"),
    "knime": each_line(lambda line: f"2026-01-02 10:11:12,131 : WARN  : Thread-9 :  : PythonKernel :  :  : {line}"),
    "notebook": lambda text: json.dumps(text.splitlines(keepends=True), indent=1, ensure_ascii=False).encode(),
    "word wrap": each_line(lambda line: textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False)),
    "console of 80": cut(80),
    "console of 120": cut(120),
}


@pytest.mark.parametrize("paste", PASTES)
def test_the_way_of_pasting_changes_nothing(paste):
    found = {case["file"]: from_bytes(PASTES[paste](sample(int(case["file"][:3])))).cause for case in EXPECTED}
    assert {file: code or "none" for file, code in found.items()} == {c["file"]: c["cause"] for c in EXPECTED}


NOISE = "".join(
    f"2026-01-02 10:11:12,131 : DEBUG : Worker-3 :  : Buffer : Joiner : 3:1 : Column {''.join(name)} is sorted\n"
    for name in itertools.product("qxyz", repeat=6)
)
# Cut at 80 columns, this one loses the mark of its own build, and is judged as the official one.
LOST = {"console of 80": {"https://github.com/wutzebaer/tensorflow-5090/issues/3"}}


@pytest.mark.parametrize("paste", ["one line", "knime", "notebook", "word wrap", "console of 80"])
def test_the_way_of_pasting_changes_no_report(paste):
    wrong = {
        source for expected, source, text in REPORTS if (from_bytes(PASTES[paste](text)).cause or "none") != expected
    }
    assert wrong - WRONG <= LOST.get(paste, set())


def test_a_fault_is_found_in_the_middle_of_a_long_log():
    assert len(NOISE) > clean.CROWDED
    for case in EXPECTED:
        assert cause(f"{NOISE}{sample(int(case['file'][:3]))}\n{NOISE[:9000]}") == case["cause"], case["file"]


@pytest.mark.parametrize(
    "secret",
    ["https://ann:hunter2@example.org/x", "API_KEY=hunter2", '"password": "a hunter2"', "Bearer hunter2"],
)
def test_credentials_and_control_characters_are_never_echoed(secret):
    for gap in (0, 120, 135, 150):
        around = f"{secret} {'x' * gap} \x1b]0;title\x07\x08\x9b\u202e"
        text = f"{around} CUBLAS_STATUS_ALLOC_FAILED {around}\nLD_LIBRARY_PATH: /a\x07:/b/token=hunter2\n"
        found = explain_text(text)
        said = [*found.findings[0].evidence, *found.observation.search_path]
        assert "CUBLAS_STATUS_ALLOC_FAILED" in said[0]
        assert all(line.isprintable() and "hunter2" not in line for line in said)


_WORDS = sorted({word for _, _, text in REPORTS for word in text.split()})
_LINES = sorted({line for _, _, text in REPORTS for line in text.splitlines()} | set(SMI.splitlines()))


@given(st.lists(st.sampled_from(_LINES) | st.sampled_from(_WORDS) | st.text(max_size=9), max_size=12), st.binary())
def test_any_mixture_gets_an_answer_that_is_safe_to_print(parts, noise):
    found = from_bytes("\n".join(parts).encode("utf-8", "replace") + noise)
    assert found.cause is None or found.cause in load_causes().by_code
    assert all(line.isprintable() for finding in found.findings for line in finding.evidence)


@pytest.mark.parametrize("gap", ["\n", " "])
def test_a_message_is_found_wherever_a_block_ends(gap):
    for shift in (5, 30, 60):
        filler = ("nothing" + gap) * (clean.BLOCK // 8)
        text = filler[:-shift] + " Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0. " + filler
        assert cause(text) == "cudnn-version-mismatch"


@pytest.mark.parametrize("gap", ["\n", " "])
def test_time_is_linear_and_memory_grows_only_by_the_text(gap):
    chunk = (f"2026-01-02 10:11:12,131 : DEBUG : Worker-3 : Node 4:17 has new state{gap}" * 15000).encode()

    def cost(megabytes):
        content = chunk * megabytes + sample(24).encode()
        tracemalloc.start()
        start = time.process_time()
        assert from_bytes(content).cause == "gpu-memory"
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return seconds, peak

    (short, low), (long, high) = cost(2), cost(8)
    assert high - low < 1.5 * 6 * len(chunk) and long < 12 * short


def test_bad_input_gets_a_cause_and_a_next_step(tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(LIMIT + 1)
    (tmp_path / "shot.png").write_bytes(b"\x89PNG\r\n")
    for name, code in {"huge": "file-too-large", "shot.png": "not-text", "absent": "unreadable-file"}.items():
        assert answer("explain", tmp_path / name, status=2)["error"]["code"] == code
    with pytest.raises(GpuenvError, match="larger than 1 MB"):
        explain("/dev/zero", limit=1 << 20)


def test_skipping_forms_by_their_words_loses_no_match():
    text = clean.tidy("\n".join([*_LINES, *map(sample, range(1, 27))]))
    folded = text.lower().replace('"', "'").replace("`", "'")
    for message in load_causes().messages.values():
        for form in message.forms:
            found = (
                list(match.find(text, [replace(message, forms=(form,))], 0))
                if match.compiled(form.pattern).search(folded)
                else None
            )
            assert found != [], form
