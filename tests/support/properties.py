"""Awkward keys and values for a .properties file."""

from hypothesis import strategies as st

WORDS = st.text() | st.text("ab =:#!\\\t\n\r\fu0ü😀$")
VALUES = st.dictionaries(st.sampled_from("ab") | WORDS.filter(bool), st.none() | WORDS, max_size=4)
