"""`tensorflow.examples`, whose modules stand in the table of ../contrib/contents.py."""

from ..contrib.assembly import attach

attach(__name__)
