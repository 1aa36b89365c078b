"""A saved file's bytes become the text that was typed."""

import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.system.text import decode
from tests.support import CASES

LOGS = [decode(file.read_bytes()) for file in sorted(CASES.glob("*.log"))]
WESTERN = ["tensorflow:\xa02.3\n", "pc;gpu\nBüro–1;RTX™ 3080\n", "pip: [numpy]\n" * 99 + "# Jürgen’s “PC”, 5 €\n"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_is_read_with_or_without_a_mark(encoding):
    for text in (*LOGS, *WESTERN, "", "pc,gpu\nПК1,RTX 3080\n", "pc,gpu\n机房1,RTX 3080\n", "variables: {A: ü€}\n"):
        assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("text", [*WESTERN, "é", "name: é\n", "numpy  # –"])
def test_the_western_code_page_is_read(text):
    assert decode(text.encode("cp1252")) == text


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
@pytest.mark.parametrize("stray", [b"\xe9", b"\x81\xff", b"\0\0\0"])
def test_stray_bytes_leave_the_rest_readable(mark, stray):
    text = decode(mark + b"tensorflow: 2.3\n# " + stray + b"\npip: [numpy]\n")
    assert text.startswith("tensorflow: 2.3\n# ") and text.endswith("\npip: [numpy]\n")


@given(st.sampled_from([b"", codecs.BOM_UTF16_LE, codecs.BOM_UTF32_BE, b"+/v8", b"# coding: cp500 "]), st.binary())
def test_any_bytes_give_text(start, content):
    assert "\r" not in decode(start + content)
