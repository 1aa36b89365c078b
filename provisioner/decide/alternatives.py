"""Words a refusal: the reason, and the nearest command that works."""

from __future__ import annotations

import re
from dataclasses import replace

from provisioner.catalog.schema import Catalog, Profile
from provisioner.decide.candidates import Candidate, best_candidate, list_candidates
from provisioner.decide.compatibility import verdict
from provisioner.decide.profiles import HOST_MISMATCH
from provisioner.decide.request import Request
from provisioner.errors import Exit, GpuenvError
from provisioner.model import Machine, faults


def refusal(refused: list[Candidate], request: Request, machine: Machine, catalog: Catalog) -> GpuenvError:
    """Why none of these options works. It speaks of the one that came closest."""
    for_hosts = [option for option in refused if not option.has(HOST_MISMATCH)]
    needs, needed = _demanding(request, catalog), hosts_need(request, catalog)
    if len(needs) > 1 and not for_hosts and not request.tensorflow and not request.python and not request.no_tf:
        hint = "Give each an env of its own:" + "".join(f"\n  gpuenv create --for {each.name}" for each in needs)
        return GpuenvError(HOST_MISMATCH, f"{needed}No release suits both.", hint, Exit.REFUSED)
    closest = _closest(for_hosts or refused)
    found = faults(closest.findings)
    first, message = found[0], found[0].message
    if first.code.endswith("-version-mismatch") and len(found) == 1:
        return GpuenvError(first.code, message, first.fix, Exit.REFUSED, found)
    if for_hosts and len(for_hosts) < len(refused):
        message = needed + message
    chosen = request.tensorflow or request.python or request.cuda or request.cudnn
    lines = [suggest_alternative(closest.version if chosen else None, request, machine, catalog)]
    lines += _without_hidden(request, machine, catalog)
    lines += [finding.fix for finding in found if not finding.code.endswith("-version-mismatch")]
    return GpuenvError(first.code, message, "\n".join(filter(None, lines)), Exit.REFUSED, found)


def _demanding(request: Request, catalog: Catalog) -> list[Profile]:
    return [catalog.profiles[name] for name in request.profiles if catalog.profiles[name].tensorflow]


def hosts_need(request: Request, catalog: Catalog) -> str:
    """A line for each host that limits the release."""
    return "".join(f"{each.title} need TensorFlow {each.tensorflow}.\n" for each in _demanding(request, catalog))


def _without_hidden(request: Request, machine: Machine, catalog: Catalog) -> list[str]:
    """A hidden card counts, since the env outlasts the variable. This says so where it alone is in the way."""
    visible = tuple(gpu for gpu in machine.gpus if not gpu.hidden and gpu.capability)
    hidden = ", ".join(dict.fromkeys(gpu.name for gpu in machine.gpus if gpu.hidden))
    if not (visible and hidden):
        return []
    if all(faults(option.findings) for option in list_candidates(request, replace(machine, gpus=visible), catalog)):
        return []
    cards = " ".join(dict.fromkeys(f"--gpu {gpu.capability}" for gpu in visible))
    return [f"CUDA_VISIBLE_DEVICES hides the {hidden} just now. If it will stay hidden, add to your command:  {cards}"]


def with_options(hint: str, words: str) -> str:
    """Adds the user's own options to each command that the hint offers in place of theirs."""
    offered = re.compile(r"  gpuenv create --(?:no-)?tf ")
    return "\n".join(f"{line} {words}".rstrip() if offered.search(line) else line for line in hint.split("\n"))


def _closest(refused: list[Candidate]) -> Candidate:
    """The options are newest first. For an old card or driver the oldest asks least; for a new card, the newest."""
    driver_only = [option for option in refused if {f.code for f in faults(option.findings)} == {"driver-too-old"}]
    if driver_only:
        return driver_only[-1]
    too_new = [option for option in refused if faults(option.findings)[0].code == "gpu-too-new"]
    return too_new[0] if too_new else refused[-1]


def nearest_working(minor: str | None, request: Request, machine: Machine, catalog: Catalog) -> Candidate | None:
    """The working release closest to `minor`; with none given, the default. A native one wins a tie, then a newer."""
    order = list(catalog.cuda if request.no_tf else catalog.releases)
    relaxed = replace(request, tensorflow=None, python=None, cuda=None, cudnn=None)
    if minor not in order:
        return best_candidate(list_candidates(relaxed, machine, catalog), request, catalog)
    start = order.index(minor)

    def distance(option: Candidate) -> tuple[int, bool]:
        return abs(order.index(option.version) - start), verdict(option.findings) != "native"

    working = [option for option in list_candidates(relaxed, machine, catalog) if not faults(option.findings)]
    return min(working, key=distance, default=None)


def command_for(option: Candidate, request: Request) -> str:
    """The command that builds this option."""
    words = ["gpuenv create"]
    words += ["--tf" if option.pairing.release else "--no-tf --cuda", option.version]
    words += [f"--for {name}" for name in request.profiles]
    words += ["--cpu"] if option.pairing.cuda is None else []
    words += [f'--{kind} "{spec}"' for kind in ("conda", "pip") for spec in getattr(request, kind) if '"' not in spec]
    return " ".join(words)


def suggest_alternative(minor: str | None, request: Request, machine: Machine, catalog: Catalog) -> str:
    """One line with a command that works on this machine; empty where there is none."""
    if option := nearest_working(minor, request, machine, catalog):
        return f"The nearest version that works here is {option.version}:  {command_for(option, request)}"
    for name in request.profiles:
        if instead := catalog.profiles[name].instead:
            other = replace(request, profiles=tuple(sorted({*request.profiles, instead} - {name})))
            if option := nearest_working(minor, other, machine, catalog):
                on_cpu = nearest_working(minor, replace(request, cpu=True), machine, catalog)
                return f"{catalog.profiles[instead].title} can use this GPU:  {command_for(option, other)}" + (
                    f"\n{catalog.profiles[name].title} can run on the CPU:  {command_for(on_cpu, request)}"
                    if on_cpu
                    else ""
                )
    cards = sorted({gpu for gpu in machine.gpus if gpu.capability}, key=lambda gpu: gpu.capability or (0, 0))
    if len(cards) > 1 and (option := nearest_working(minor, request, replace(machine, gpus=(cards[-1],)), catalog)):
        return (
            f"No version serves all of the cards. For the {cards[-1].name} alone, hide the others with "
            f"CUDA_VISIBLE_DEVICES:  {command_for(option, request)} --gpu {cards[-1].capability}"
        )
    if not request.no_tf and (option := nearest_working(minor, replace(request, cpu=True), machine, catalog)):
        return f"No version can use the GPU as it is. For the CPU alone:  {command_for(option, request)}"
    return "Leave out one of the --for profiles, or give each its own env." if request.profiles else ""
