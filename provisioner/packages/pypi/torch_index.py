"""Tells uv where the builds are that only PyTorch's own index has.

That index has a folder for each build, such as cu126 or cpu, with a page for each package. uv knows its address. Only
PyTorch's own wheels come from it, since it also holds old copies of other packages.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from provisioner.decide.torch_lines import WHEELS
from provisioner.errors import bad_input
from provisioner.model import USUAL_VARIANT, Stack, Variables
from provisioner.system.redact import with_escaped_login, without_credentials

MIRROR = "GPUENV_TORCH_INDEX"
MIRROR_HINT = (
    f"If your network has a mirror of PyTorch's index, set {MIRROR} to the address that holds cu126, cu128 and so on."
)
_PLACES = ("index-url", "extra-index-url", "find-links")
_PART = re.compile(r"/(?:(?:cu\d+|cpu)(?:/simple|/torch_stable\.html)?|torch_stable\.html)/?$")


def mirror_in(settings: Variables, environ: Mapping[str, str]) -> tuple[Variables, str]:
    """Take the places that are parts of PyTorch's index out of pip's settings, and return the mirror to use, if any.

    A project names the one build that its author's card needed, which may not be this card's.
    """
    rest, named = [], []
    for name, value in settings:
        own = [each for each in value.split() if _is_part(name, each)]
        named += own
        if others := [each for each in value.split() if each not in own]:
            rest.append((name, " ".join(others)))
    mirror = environ.get(MIRROR, "").strip() or "".join(named[:1])
    if mirror and not mirror.startswith(("http://", "https://", "file://")):
        message = f"{MIRROR} is {without_credentials(mirror)[:200]!r}, which isn't an address."
        raise bad_input("bad-setting", message, "Start it with https://, or with file:// for a folder.")
    return tuple(rest), with_escaped_login(_PART.sub("", mirror).rstrip("/"))


def for_plain_pip(settings: Variables, stack: Stack) -> Variables:
    """Put the folder of the stack's build in place of the parts of PyTorch's index that a project names.

    pip would otherwise look in the folder of another build, or take the CPU's wheel for PyPI's.
    """
    places = [(name, each) for name, value in settings for each in value.split()]
    parts = [place for place in places if _is_part(*place)]
    if not (stack.torch and parts):
        return settings
    rest = tuple(place for place in places if place not in parts)
    folder = f"{_PART.sub('', parts[0][1])}/{stack.torch_variant}"
    return rest if stack.torch_variant == USUAL_VARIANT else (*rest, ("extra-index-url", folder))


def _is_part(setting: str, address: str) -> bool:
    return setting in _PLACES and "torch" in address.lower() and bool(_PART.search(address))


def variables(stack: Stack, mirror: str, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables with which uv finds the stack's PyTorch. A mirror's address may hold a password."""
    if not stack.torch or stack.torch_variant == USUAL_VARIANT:
        return {}
    if not mirror:
        return {"UV_TORCH_BACKEND": stack.torch_variant}
    pages = (f"{mirror}/{stack.torch_variant}/{name}/".replace(",", "%2C") for name in WHEELS)
    return {"UV_FIND_LINKS": ",".join(filter(None, (*pages, environment.get("UV_FIND_LINKS"))))}
