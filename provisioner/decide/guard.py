"""Which cards an env's hook stops TensorFlow on. It asks the rules that `plan` asks."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import groupby

from provisioner.decide import rules
from provisioner.decide.knowledge import Catalog
from provisioner.model import Capability, Env, Gpu, Machine

_REFUSALS = ("gpu-too-old", "gpu-too-new")
_BEYOND_ALL = Capability(999, 9)


@dataclass(frozen=True)
class Guard:
    title: str  # "TensorFlow 2.3"
    refused: tuple[tuple[Capability, Capability, str], ...]  # oldest, newest, and the finding's code
    only_with: str | None = None  # the version that was judged, in an env whose owner may change it

    def refuses(self, machine: Machine) -> bool:
        cards = [gpu.capability for gpu in machine.gpus if gpu.capability]
        return any(oldest <= card <= newest for card in cards for oldest, newest, _ in self.refused)


def guard(env: Env, catalog: Catalog, official: bool = True) -> Guard | None:
    """None where there is nothing to judge. Only an `official` build has the GPU code that the catalogue lists."""
    pairing = rules.pairing_of(env.stack, catalog)
    if not (env.stack.tensorflow and pairing.cuda) or (env.adopted and not pairing.release):
        return None
    judged = pairing if official else rules.Pairing(None, pairing.cuda, pairing.cudnn)

    def code(card: Capability) -> str:
        found = rules.judge(judged, Machine(env.stack.platform, (Gpu("", card),)), catalog)
        return next((finding.code for finding in found if finding.code in _REFUSALS), "")

    # The rules give one answer for every card past the CUDA's last generation.
    cards = [Capability(major, minor) for major in range(1, pairing.cuda.newest.major + 1) for minor in range(10)]
    cards += [Capability(pairing.cuda.newest.major + 1, 0), _BEYOND_ALL]
    runs = [(list(run), refusal) for refusal, run in groupby(cards, code) if refusal]
    refused = tuple((run[0], run[-1], refusal) for run, refusal in runs)
    return Guard(pairing.title, refused, env.stack.tensorflow if env.adopted else None)
