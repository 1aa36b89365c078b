"""Works out what the hook does in an env whose TensorFlow runs an older release's code."""

from __future__ import annotations

from dataclasses import dataclass

from provisioner.catalog.load import load_catalog
from provisioner.model import Stack
from provisioner.versions import numbers

_WITH_TF32 = (2, 5)  # no earlier release is served on a card where it would itself have used TF32


@dataclass(frozen=True)
class OldRelease:
    without_tf32: bool = False
    acts_as: str | None = None  # the 1.x version that TensorFlow claims, and whose API it gives


def old_release_of(stack: Stack) -> OldRelease:
    """A 1.x release is claimed with its last patch, which the same spec installs on an older card."""
    if not stack.serves or numbers(stack.serves) >= _WITH_TF32:
        return OldRelease()
    if not stack.serves.startswith("1."):
        return OldRelease(without_tf32=True)
    build = load_catalog().releases.get(stack.serves)
    return OldRelease(without_tf32=True, acts_as=build.latest if build else f"{stack.serves}.0")
