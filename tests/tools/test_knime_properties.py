"""The properties format, against java.util.Properties itself."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from provisioner.hosts.knime import properties
from tests.support import jvm
from tests.support.properties import VALUES

PIECES = [*"ab=: \t\f#!\\\\\n\n\rtné\x85\0", "\r\n", "\\\n", "\\u00fc", "\\uD83D\\uDE00", "\\u12", "a=1\n", "b = 2\n"]
# After a line with nothing but a backslash, javaproperties takes a comment for a key. No program writes that.
LONE_BACKSLASH = re.compile(r"(^|[\r\n])[ \t\f]*\\(\r\n?|\n)[ \t\f]*[#!]")
FILES = st.lists(st.sampled_from(PIECES), max_size=20).map("".join).filter(lambda text: not LONE_BACKSLASH.search(text))


@pytest.fixture(scope="module")
def java():
    """Java reads a lone backslash at the very end as an empty key, which no preference has."""
    with jvm.loader() as load:
        yield lambda text: named(load(text.encode(properties.ENCODING)))


def named(pairs):
    return pairs and {key: value for key, value in pairs.items() if key}


@settings(max_examples=600)
@given(FILES)
def test_a_file_means_what_it_means_to_java(java, text):
    if java(text) is None:
        with pytest.raises(ValueError, match="four hex digits"):
            properties.parse(text)
    else:
        assert named(properties.parse(text)) == java(text)


@settings(max_examples=600)
@given(FILES.filter(lambda text: "\\u12" not in text), VALUES)
@example("a=1\\", {"b": "2"})
@example("a=1\\\r", {"b": "2"})
@example("a=1\\\rb=2\n", {"c": "2"})
@example("a=1\\\r\rb=2\r\n", {"b": None, "c": "2"})
@example("a=1\na=2\n", {"a": " 3"})
def test_java_reads_the_new_values_and_the_other_old_ones(java, text, values):
    merged = properties.merge(text, values)
    assert java(merged) == {key: value for key, value in {**java(text), **values}.items() if value is not None}
    assert properties.merge(merged, values) == merged
