"""Works out which files take an env from one lock to the next. `bundle --since` packs those, and a PC swaps them in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from provisioner.decide.request import canonical_name
from provisioner.model import Lock, LockedStack, describe


def needed(old: LockedStack, new: LockedStack) -> LockedStack:
    """The new stack with only those packages that an env of the old one must install."""
    if not can_swap(old, new):
        return new
    # Where conda and pip have a package of one name, pip's lies over conda's. A change to either disturbs the other.
    bared = {canonical_name(each.name) for each in old.pip} - {canonical_name(each.name) for each in new.pip}
    conda = tuple(each for each in new.conda if each not in old.conda or canonical_name(each.name) in bared)
    disturbed = {canonical_name(each.name) for each in {*conda, *(set(old.conda) - set(new.conda))}}
    pip = tuple(each for each in new.pip if each not in old.pip or canonical_name(each.name) in disturbed)
    return replace(new, conda=conda, pip=pip)


def can_swap(old: LockedStack, new: LockedStack) -> bool:
    """Whether the files that both have are installed alike in both. Python and the overrides change how."""
    before, after = old.stack, new.stack
    alike = (before.platform, before.python, before.overrides) == (after.platform, after.python, after.overrides)
    return alike and not before.sources


def since(old: Lock, new: Lock) -> list[LockedStack]:
    """Each new stack with only the packages that some PC of the old lock lacks."""
    found = []
    for locked in new.stacks:
        needs = [needed(earlier, locked) for earlier in _replaced_by(locked, old.stacks, new.stacks)] or [locked]
        conda = tuple(each for each in locked.conda if any(each in need.conda for need in needs))
        pip = tuple(each for each in locked.pip if any(each in need.pip for need in needs))
        found.append(replace(locked, conda=conda, pip=pip))
    return found


def _replaced_by(locked: LockedStack, old: Sequence[LockedStack], new: Sequence[LockedStack]) -> list[LockedStack]:
    """The old stacks whose PCs may get this one: that of the same versions, and any whose versions are gone."""
    staying = {_versions(each) for each in new} - {_versions(locked)}
    return [each for each in old if _role(each) == _role(locked) and _versions(each) not in staying]


def _role(locked: LockedStack) -> tuple[str | None, str, bool]:
    return locked.env, locked.stack.platform, locked.stack.cuda is None


def _versions(locked: LockedStack) -> tuple[object, str]:
    return _role(locked), describe(locked.stack)
