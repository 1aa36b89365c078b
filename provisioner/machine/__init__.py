"""Describes a computer: its cards, its driver and its system."""
