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
    count = sum(map(least, needs))
    by_version = _essential(frozenset(versions[n] for n in need) for group in needs for need in group)
    forced = {version for need in by_version if len(need) == 1 for version in need}
    wanted = {versions[n] for group in needs for need in group for n in need} - forced
    order = [version for version in dict.fromkeys(versions) if version in wanted]
    for size in range(len(order) + 1):
        for some in map(forced.union, combinations(order, size)):
            if not any(need.isdisjoint(some) for need in by_version):
                allowed = {n for n, version in enumerate(versions) if version in some}
                chosen = [n for group in needs for n in _smallest([need & allowed for need in group])]
                if len(chosen) == count:
                    return sorted(chosen)
    return []


def least(needs: Iterable[Need]) -> int:
    """Count how few candidates can meet every need."""
    return len(_smallest(_essential(needs)))


def _essential(needs: Iterable[frozenset[T]]) -> list[frozenset[T]]:
    """Drop the needs that are met whenever another is."""
    distinct = set(needs)
    return [need for need in distinct if not any(other < need for other in distinct)]


def _smallest(needs: list[Need]) -> list[int]:
    """Find the smallest cover, and of several the earliest."""
    useful: dict[int, set[Need]] = {}
    for candidate in sorted(frozenset[int]().union(*needs)):
        met = {need for need in needs if candidate in need}
        if not any(met <= earlier for earlier in useful.values()):
            useful[candidate] = met
    return _search([need.intersection(useful) for need in needs])


def _search(needs: list[Need]) -> list[int]:
    if not needs:
        return []
    covers = (sorted([n, *_search([need for need in needs if n not in need])]) for n in min(needs, key=len))
    return min(covers, key=lambda cover: (len(cover), cover))
