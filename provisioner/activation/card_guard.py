"""Works out the cards on which an env's hook stops its framework from loading, by the same rules as `plan`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from provisioner.catalog.load import load_catalog
from provisioner.catalog.schema import Catalog
from provisioner.decide import compatibility
from provisioner.decide.commands import bare_request, create_arguments
from provisioner.model import Capability, Env, Gpu, Machine
from provisioner.packages.importable import importable_packages
from provisioner.quoting import shell_join

_REFUSALS = ("gpu-too-old", "gpu-too-new")
_BEYOND_ALL = Capability(999, 9)


@dataclass(frozen=True)
class CardGuard:
    """The ranges of cards that an env's frameworks can't use."""

    title: str  # "TensorFlow 2.3"
    refused: tuple[tuple[Capability, Capability, str], ...]  # oldest, newest, and the finding's code
    only_with: str | None = None  # the version that was judged, in an env whose owner may change it
    create: str = "gpuenv create"  # the command for an env of the same framework that suits the card

    def refuses(self, machine: Machine) -> bool:
        cards = [gpu.capability for gpu in machine.gpus if gpu.capability]
        return any(oldest <= card <= newest for card in cards for oldest, newest, _ in self.refused)


def build_guard(env: Env, catalog: Catalog, official: bool = True) -> CardGuard | None:
    """Work out the guard for an env, or None if there is nothing to judge.

    Only an `official` build has the GPU code that the catalogue lists.
    """
    pairing = compatibility.pairing_of(env.stack, catalog)
    if not (env.stack.frameworks and pairing.cuda) or (env.adopted and not pairing.build):
        return None
    judged = pairing if official else compatibility.Pairing(None, pairing.cuda, pairing.cudnn)

    def refusal_code(card: Capability) -> str:
        found = compatibility.judge_pairing(judged, Machine(env.stack.platform, (Gpu("", card),)), catalog)
        return next((finding.code for finding in found if finding.code in _REFUSALS), "")

    # The rules give one answer for every card past the CUDA's last generation.
    cards = [Capability(major, minor) for major in range(1, pairing.cuda.newest.major + 1) for minor in range(10)]
    cards += [Capability(pairing.cuda.newest.major + 1, 0), _BEYOND_ALL]
    runs = [(list(run), refusal) for refusal, run in groupby(cards, refusal_code) if refusal]
    refused = tuple((run[0], run[-1], refusal) for run, refusal in runs)
    title = " with ".join(part.title for part in pairing.parts)
    create = shell_join(
        env.stack.platform, "gpuenv", "create", *create_arguments(bare_request(replace(env.stack, profiles=())))
    )
    return CardGuard(title, refused, env.stack.version if env.adopted else None, create)


def guard_of(env: Env) -> CardGuard | None:
    """The guard that goes into the env's hook. An env that was forced onto a refused card gets none."""
    return None if was_forced(env) else _guard(env)


def was_forced(env: Env) -> bool:
    """Whether the user chose the env for a refused card. Where the record doesn't say, its own machine tells.

    `adopt` warns of such a card and goes on, so for an adopted env the machine always tells.
    """
    if env.forced or (env.forced is not None and not env.adopted):
        return env.forced
    found = _guard(env)
    return bool(found and found.refuses(env.machine))


def _guard(env: Env) -> CardGuard | None:
    by_conda = env.adopted and "tensorflow" in importable_packages(Path(env.prefix), env.stack.platform).conda
    return build_guard(env, load_catalog(), official=not by_conda)
