"""Tables and sentences on a terminal of any width."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from provisioner.cli import render
from provisioner.cli.layout import Whole, fitted, table

CELLS = st.lists(st.text("ab1.[]李", min_size=1, max_size=6), max_size=12).map(" ".join)
TABLES = st.integers(1, 6).flatmap(lambda columns: st.lists(st.tuples(*[CELLS] * columns), min_size=1, max_size=3))


@given(TABLES, st.integers(50, 120))
def test_a_table_fits_and_loses_no_word(rows, width):
    lines = fitted(table(rows, indent=2), width)
    assert max(map(cell_len, lines)) <= width
    assert Counter(" ".join(lines).split()) == Counter(word for row in rows for cell in row for word in cell.split())


def test_what_people_copy_is_never_broken():
    path, command = r"C:\Users\Ann Marie Smith\my envs\course", "gpuenv create --tf 2.3 --compat --name course"
    lines = [*table([("Folder", path), ("Try", Whole(command))]), render.sentence(f"To run its code:  {command}")]
    text = "\n".join(fitted([*lines, render.sentence(f"Run {command}")], 30))
    assert path in text and text.count(command) == 3


def test_a_sentence_that_only_mentions_an_option_is_wrapped():
    assert max(map(len, fitted([render.sentence("To give all the same one, name it with --tf. Or don't.")], 30))) <= 30
