"""Explains why a request is refused, and finds the nearest request that works."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.catalog.schema import Catalog, Profile
from provisioner.decide import shared_cuda, torch_lines
from provisioner.decide.candidates import Candidate, best_candidate, list_candidates, package_conflict
from provisioner.decide.commands import (
    VERSION_OPTIONS,
    as_further_env,
    create_fix,
    with_card,
    with_profile,
    with_version,
)
from provisioner.decide.companions import Conflict
from provisioner.decide.compatibility import verdict
from provisioner.decide.profiles import HOST_MISMATCH
from provisioner.decide.request import Request, matching, package_name
from provisioner.errors import Exit, GpuenvError
from provisioner.frameworks import TENSORFLOW, TORCH
from provisioner.model import LINUX, USUAL_VARIANT, WINDOWS, Fix, Machine, Origin, advice, faults, in_words
from provisioner.versions import minor_of, numbers


def refusal(refused: list[Candidate], request: Request, machine: Machine, catalog: Catalog) -> GpuenvError:
    """Make the error that says why no candidate works and what would. It describes the one that came closest."""
    suit_hosts = [candidate for candidate in refused if not candidate.has(HOST_MISMATCH)]
    needs, needed = _limiting_profiles(request, catalog), describe_host_needs(request, catalog)
    if len(needs) > 1 and not suit_hosts and not request.tensorflow and not request.python and not request.no_tf:
        hint = in_words(advice("Give each an env of its own.", *_one_env_each(needs, request, machine)))
        return GpuenvError(HOST_MISMATCH, f"{needed}No release suits both.", hint, Exit.REFUSED)
    closest = _closest(suit_hosts or refused)
    found = faults(closest.findings)
    first, message = found[0], found[0].message
    if first.code.endswith("-version-mismatch") and len(found) == 1:
        return GpuenvError(first.code, message, first.fix, Exit.REFUSED, found)
    if suit_hosts and len(suit_hosts) < len(refused):
        message = needed + message
    chosen = request.version or request.python or request.cuda or request.cudnn
    minor = closest.version if chosen and (request.version or "").strip().lower() != "latest" else None
    minor = closest.version if closest.torch and not closest.tensorflow and request.pip else minor
    both = request.framework is TENSORFLOW and torch_lines.asks_for_torch(request, machine.platform)
    fixes = advice(
        *(_for_two_frameworks if both else suggest_alternative)(minor, request, machine, catalog),
        *_keras_on_torch(first.code, request, machine, catalog),
        *_hidden_card_advice(request, machine, catalog),
        *(fix for finding in found if not finding.code.endswith("-version-mismatch") for fix in finding.fixes),
    )
    return GpuenvError(first.code, message, in_words(fixes), Exit.REFUSED, found)


def package_refusal(
    conflict: Conflict, candidate: Candidate, request: Request, machine: Machine, catalog: Catalog
) -> GpuenvError:
    """Make the error for a package that can't go with the candidate, with the nearest release that takes it."""
    name, title = package_name(conflict.spec), candidate.pairing.title
    if conflict.limit:
        message = f"{title} breaks with {conflict.spec}; it needs {conflict.limit}."
        hint = f"Ask for {name} with no version."
    else:
        message = f"No version of {name} works with {title}; it is for TensorFlow {catalog.tied[name].tensorflow}."
        hint = f"Leave out {name}, or add --force to install it all the same."
    found = nearest_working(candidate.version, request, machine, catalog)
    if found and not package_conflict(found, request, catalog):
        changed = request_for_candidate(found, request, machine, catalog)
        text = f"Or take {found.version}, the nearest version that allows it"
        hint += f"\n{create_fix(text, changed, machine.platform)}"
    return GpuenvError("package-conflict", message, hint, Exit.REFUSED)


def _for_two_frameworks(minor: str | None, request: Request, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    """Suggest versions of TensorFlow and PyTorch that can share an env, and then an env for each."""

    def as_asked(text: str, asked: Request) -> tuple[Fix, ...]:
        return (create_fix(text, asked, machine.platform),) if working(asked, machine, catalog) else ()

    together: tuple[Fix, ...] = ()
    any_torch = replace(torch_lines.with_any_torch(request), tensorflow=request.tensorflow or "latest", torch="latest")
    for asked in (request, any_torch):
        found = working(asked, machine, catalog) or nearest_working(minor, asked, machine, catalog)
        if not together and found and found.torch and _runs_code_of(minor, found, request):
            asked = asked if asked is request else replace(asked, torch=minor_of(found.torch))
            text = f"{found.pairing.title} can share one with {TORCH.title} {minor_of(found.torch)}"
            together = (create_fix(text, request_for_candidate(found, asked, machine, catalog), machine.platform),)
    first = replace(torch_lines.without_torch_lines(request), torch=None)
    origin = as_further_env(request, TORCH.name).origin
    origin = Origin(name=origin.name, prefix=origin.prefix, others=origin.others)
    second = replace(shared_cuda.torch_alone(request), origin=origin)
    apart = as_asked(f"For {TENSORFLOW.title}", first) or suggest_alternative(minor, first, machine, catalog)[:1]
    if found := working(second, machine, catalog) or nearest_working(None, second, machine, catalog):
        second = replace(second, conda=(), pip=(), constraints=(), torch=found.version)
        apart += as_asked(f"For {TORCH.title}", second)
    return advice(*together, f"{'Or give' if together else 'Give'} each an env of its own.", *apart)


def _keras_on_torch(code: str, request: Request, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    """Offer Keras 3 on PyTorch, for new code that no TensorFlow can run on this Windows PC's card."""
    if machine.platform != WINDOWS or request.torch or request.no_tf or request.keras == "2" or request.origin.spec:
        return ()
    newest = list(catalog.releases.values())[-1].latest
    is_new = code == "cpu-only-build" or request.keras == "3" or matching(request.tensorflow, [newest], "TensorFlow")
    asked = replace(request, tensorflow=None, torch="latest", keras="3", compat=False, variant=None)
    asked = replace(asked, python=None, cuda=None, cudnn=None)
    if not (is_new and working(asked, machine, catalog)):
        return ()
    text = "Keras 3 can use this GPU through PyTorch. It doesn't load Keras 2 models, so it is for new code"
    return (create_fix(text, asked, machine.platform),)


def _one_env_each(needs: list[Profile], request: Request, machine: Machine) -> Iterator[Fix]:
    shared = set(request.profiles) - {each.name for each in needs}
    for each in needs:
        alone = as_further_env(replace(request, profiles=tuple(sorted({*shared, each.name}))), each.name)
        yield create_fix(f"For {each.title}", alone, machine.platform)


def _limiting_profiles(request: Request, catalog: Catalog) -> list[Profile]:
    """Return the request's profiles that limit the release of TensorFlow."""
    return [catalog.profiles[name] for name in request.profiles if catalog.profiles[name].tensorflow]


def describe_host_needs(request: Request, catalog: Catalog) -> str:
    """Say which TensorFlow the request's hosts need, with a line for each host that limits it."""
    return "".join(
        f"{each.title} need TensorFlow {each.tensorflow}.\n" for each in _limiting_profiles(request, catalog)
    )


def _hidden_card_advice(request: Request, machine: Machine, catalog: Catalog) -> list[str]:
    """Suggest --gpu where only a card that CUDA_VISIBLE_DEVICES hides is in the way.

    A hidden card otherwise counts, since the env outlasts the variable.
    """
    visible = tuple(gpu for gpu in machine.gpus if not gpu.hidden and gpu.capability)
    hidden = ", ".join(dict.fromkeys(gpu.name for gpu in machine.gpus if gpu.hidden))
    if not (visible and hidden):
        return []
    if all(
        faults(candidate.findings) for candidate in list_candidates(request, replace(machine, gpus=visible), catalog)
    ):
        return []
    cards = " ".join(dict.fromkeys(f"--gpu {gpu.capability}" for gpu in visible))
    return [f"CUDA_VISIBLE_DEVICES hides the {hidden} just now. If it will stay hidden, add to your command:  {cards}"]


def _closest(refused: list[Candidate]) -> Candidate:
    """Pick the refused candidate that came closest to working.

    The candidates are newest first. For an old card or driver the oldest asks least; for a new card, the newest.
    """
    driver_only = [
        candidate for candidate in refused if {f.code for f in faults(candidate.findings)} == {"driver-too-old"}
    ]
    if driver_only:
        return driver_only[-1]
    for candidate in refused:
        if {f.code for f in faults(candidate.findings)} == {shared_cuda.CONFLICT}:
            return candidate
    too_new = [candidate for candidate in refused if faults(candidate.findings)[0].code == "gpu-too-new"]
    return too_new[0] if too_new else refused[-1]


def nearest_working(minor: str | None, request: Request, machine: Machine, catalog: Catalog) -> Candidate | None:
    """Find the working release closest to `minor`, or the default one if `minor` is no known release.

    In a tie, one without a caveat wins, and then the newer.
    """
    order = list(catalog.cuda if request.no_tf else catalog.of(request.framework).releases)
    request = torch_lines.with_any_torch(request) if request.framework is TORCH else request
    variant = request.variant if request.variant == USUAL_VARIANT else None
    relaxed = replace(request.with_version(None), python=None, cuda=None, cudnn=None, variant=variant)
    if minor not in order:
        return best_candidate(list_candidates(relaxed, machine, catalog), request, catalog)
    start = order.index(minor)

    def distance(candidate: Candidate) -> tuple[bool, int, bool]:
        conflicts = bool(package_conflict(candidate, request, catalog))
        return conflicts, abs(order.index(candidate.version) - start), verdict(candidate.findings) != "native"

    sound = [candidate for candidate in list_candidates(relaxed, machine, catalog) if not faults(candidate.findings)]
    return min(sound, key=distance, default=None)


def request_for_candidate(candidate: Candidate, request: Request, machine: Machine, catalog: Catalog) -> Request:
    """Change `request` so that it gives this candidate. Its other versions stay wherever they still work."""
    pairing = candidate.pairing
    on_cpu, build = pairing.cuda is None, pairing.build
    in_spec = {option for option, _ in request.origin.stated}
    named = build and (build.caveat or build.variant == request.variant or "--build" in in_spec)
    request = torch_lines.with_any_torch(request) if request.framework is TORCH else request
    changed = replace(
        request.with_version(candidate.version if pairing.build else None),
        python=None,
        cuda=None if pairing.build else candidate.version,
        cudnn=None,
        cpu=on_cpu,
        require_gpu=request.require_gpu and not on_cpu,
        compat=(request.compat and not on_cpu) or (candidate.stands_in and not named),
        variant=build.variant if build and named else None,
    )
    for field in ("python",) if on_cpu else ("python", "cuda", "cudnn"):
        if getattr(changed, field) or not getattr(request, field):
            continue
        if working(with_version(changed, field, getattr(request, field)), machine, catalog):
            changed = with_version(changed, field, getattr(request, field))
        elif VERSION_OPTIONS[field] in in_spec and (works := working(changed, machine, catalog)):
            # Leaving the option out would bring the spec's version back.
            changed = with_version(changed, field, _version_of(works, field))
    return changed


def suggest_alternative(minor: str | None, request: Request, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    """Suggest the commands nearest to the request that work on this machine, the best first."""

    def fix(text: str, found: Candidate | None, asked: Request, on: Machine = machine) -> tuple[Fix, ...]:
        if not found:
            return ()
        changed = request_for_candidate(found, asked, on, catalog)
        return (create_fix(text.replace("{version}", found.version), changed, machine.platform),)

    def nearest(text: str, asked: Request, on: Machine = machine) -> tuple[Fix, ...]:
        return fix(text, nearest_working(minor, asked, on, catalog), asked, on)

    def on_cpu(text: str) -> tuple[Fix, ...]:
        asked = replace(request, cpu=True, cuda=None, cudnn=None)
        plain = working(asked, machine, catalog) if request.version or request.python or request.cuda else None
        return () if request.no_tf else fix(text, plain, asked) or nearest(text, asked)

    in_mode = _compatibility_mode(minor, request, machine, catalog)
    if found := nearest_working(minor, request, machine, catalog):
        if in_mode and (found.stands_in or not _runs_code_of(minor, found, request)):
            return in_mode
        fixes = in_mode + fix("The nearest version that works here is {version}", found, request)
        if not _runs_code_of(minor, found, request):
            fixes += on_cpu(f"TensorFlow 1 code doesn't run on {found.version}. For {{version}} on the CPU")
        return fixes
    for name in request.profiles:
        if not (instead := catalog.profiles[name].instead):
            continue
        if fixes := nearest(
            f"{catalog.profiles[instead].title} can use this GPU", with_profile(request, name, instead)
        ):
            return fixes + on_cpu(f"{catalog.profiles[name].title} can run on the CPU")

    cards = sorted({gpu for gpu in machine.gpus if gpu.capability}, key=lambda gpu: gpu.capability or (0, 0))
    if len(cards) > 1:
        card = cards[-1]
        text = (
            f"No version serves all of the cards. For the {card.name} alone, hide the others with CUDA_VISIBLE_DEVICES"
        )
        if fixes := nearest(text, with_card(request, str(card.capability)), replace(machine, gpus=(card,))):
            return fixes
    fixes = _under_wsl(minor, request, machine, catalog)
    for found in experiments(replace(request.with_version(None), python=None, cuda=None, cudnn=None), machine, catalog):
        if _runs_code_of(minor, found, request):
            fixes += fix("To try {version} as an experiment, which must pass a check on the GPU", found, request)
    fixes += on_cpu("For the CPU alone" if fixes else "No version can use the GPU as it is. For the CPU alone")
    return fixes or advice("Leave out one of the --for profiles, or give each its own env." if request.profiles else "")


def experiments(request: Request, machine: Machine, catalog: Catalog) -> list[Candidate]:
    """List the builds with a caveat that would work, if they were asked for by name."""
    names = (
        ()
        if request.no_tf or request.cpu
        else dict.fromkeys(each.variant for each in catalog.of(request.framework).builds if each.caveat)
    )
    return [found for name in names if (found := working(replace(request, variant=name), machine, catalog))]


def _runs_code_of(minor: str | None, candidate: Candidate, request: Request) -> bool:
    """Whether code for the release `minor` stands a chance on the candidate. That for 1.x has none on a 2.x."""
    if request.no_tf or request.framework is TORCH:
        return True
    return not minor or numbers(minor)[:1] != (1,) or numbers(candidate.version)[0] == 1


def _compatibility_mode(minor: str | None, request: Request, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    """Suggest --compat, if a later build can stand in for the release: the very same command, wherever that works."""
    if request.no_tf or request.framework is TORCH or minor not in catalog.releases:
        return ()
    asked = replace(request, compat=True)
    found = working(asked, machine, catalog) if request.tensorflow else None
    if found and found.stands_in:
        origin = request.origin
        if origin.spec and "tensorflow" not in dict(origin.given):  # the file gives the version
            asked = replace(asked, origin=replace(origin, stated=(*origin.stated, ("--tf", asked.tensorflow or ""))))
    else:
        found = working(replace(asked, tensorflow=minor, python=None, cuda=None, cudnn=None), machine, catalog)
        if not (found and found.stands_in):
            return ()
        asked = request_for_candidate(found, asked, machine, catalog)
    text = f"To run {found.version} code on this card, with TensorFlow {minor_of(found.tensorflow or '')} in its place"
    return (create_fix(text, asked, machine.platform),)


def _under_wsl(minor: str | None, request: Request, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    """Give the steps to WSL2, for a Windows PC whose cards only a Linux build can use."""
    if machine.platform != WINDOWS or request.cpu:
        return ()
    found = nearest_working(minor, request, replace(machine, platform=LINUX, wsl=True), catalog)
    if not (found and _runs_code_of(minor, found, request)):
        return ()
    in_index = request.framework is TORCH and nearest_working(minor, replace(request, variant=None), machine, catalog)
    which = "Only the builds in PyTorch's own index" if in_index else "No supported version"
    steps = (
        f"{which} can use this GPU on Windows itself. Under WSL2, {found.pairing.title} can:",
        "  1. As an administrator, run `wsl --install`, and restart. Keep Windows' NVIDIA driver; WSL2 needs no other.",
        "  2. Open the Linux terminal, install gpuenv there, and let it choose the version.",
        "  3. Start the env from programs that run inside WSL2.",
    )
    return (Fix("outside", "\n".join(steps)),)


def working(request: Request, machine: Machine, catalog: Catalog) -> Candidate | None:
    """Find the candidate that the request would get as it is, or None if it would be refused."""
    try:
        return best_candidate(list_candidates(request, machine, catalog), request, catalog)
    except GpuenvError:
        return None


def _version_of(candidate: Candidate, field: str) -> str | None:
    part = candidate.pairing.cuda if field == "cuda" else candidate.pairing.cudnn
    return candidate.python if field == "python" else part.version if part else None
