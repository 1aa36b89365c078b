"""Changes to a .properties file."""

from hypothesis import given

from provisioner.hosts.knime import properties
from tests.support.properties import VALUES


@given(VALUES)
def test_what_is_written_is_ascii(values):
    assert properties.merge("", values).isascii()


def test_other_lines_stay_as_they_were_written():
    text = "# Jürgen's\r\nkept : one \\\r\n  two\r\npath=old\\\r\n  er\r\ngone=1\r\n\r\nsame = x"
    merged = properties.merge(text, {"path": "D:\\Jürgen\\python.exe", "gone": None, "same": "x", "new": "1"})
    assert merged == (
        "# Jürgen's\r\nkept : one \\\r\n  two\r\npath=D\\:\\\\J\\u00fcrgen\\\\python.exe\r\n\r\nsame = x\r\nnew=1\r\n"
    )
