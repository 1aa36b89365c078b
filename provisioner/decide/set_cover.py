"""Finds the fewest candidates that meet every need, by exact search. `fleet` chooses its stacks with this.

A need is a set of candidates, by number, of which one must be chosen.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import TypeVar

T = TypeVar("T")
Need = frozenset[int]


def fewest(groups: Iterable[Iterable[Need]], versions: Sequence[str]) -> list[int]:
    """Choose the fewest candidates that meet every need, then the fewest versions among them, then the earliest.

    `versions` has each candidate's version, best first. No candidate is in two groups, and no need is empty.
    """
    needs = [_essential(group) for group in groups]
    least = sum(len(_smallest(group, range(len(versions)))) for group in needs)
    by_version = _essential(frozenset(versions[n] for n in need) for group in needs for need in group)
    order = list(dict.fromkeys(versions))
    for size in range(1, len(order) + 1):
        for some in combinations(order, size):
            if not any(need.isdisjoint(some) for need in by_version):
                allowed = [n for n, version in enumerate(versions) if version in some]
                chosen = [n for group in needs for n in _smallest(group, allowed)]
                if len(chosen) == least:
                    return sorted(chosen)
    return []


def _essential(needs: Iterable[frozenset[T]]) -> list[frozenset[T]]:
    """Drop the needs that are met whenever another is."""
    distinct = set(needs)
    return [need for need in distinct if not any(other < need for other in distinct)]


def _smallest(needs: list[Need], allowed: Iterable[int]) -> tuple[int, ...]:
    alike: dict[tuple[bool, ...], int] = {}
    for candidate in allowed:
        alike.setdefault(tuple(candidate in need for need in needs), candidate)
    return next(
        some
        for size in range(len(needs) + 1)
        for some in combinations(alike.values(), size)
        if not any(need.isdisjoint(some) for need in needs)
    )
