"""`tf.contrib`. contents.py says where each name comes from, and parts/ holds those that had no other home."""

from .assembly import attach

attach(__name__)
