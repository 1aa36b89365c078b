"""Finds the known messages in a whole text, and states the facts that they show."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from provisioner.catalog.causes import Causes
from provisioner.decide.request import canonical_name
from provisioner.diagnosis.logs import clean, installs, latest_run, match
from provisioner.diagnosis.observation import STATED_CUDA, Observation, Package
from provisioner.frameworks import TORCH, Framework
from provisioner.machine import arm, cards, nvidia_smi
from provisioner.model import LINUX, WINDOWS, Capability, Gpu, Machine

_SMI_REACH = 20_000  # characters on each side of nvidia-smi's name that are parsed as its output
_PROFILES = {"knime-keras": "knime-keras", "knime": "knime-tf2", "r": "r", "jupyter": "jupyter"}  # by message
_TORCH_SAYS = (
    *("torch-without-cuda", "torch-card", "torch-card-dropped", "torch-no-kernels", "torch-old-driver"),
    *("torch-no-driver", "torch-cuda"),
)


def observe_text(
    log: str, causes: Causes, card_table: cards.CardTable, framework: Framework | None = None
) -> Observation:
    """The facts that a log, or a post that holds one, shows. Unless it is given, the text tells the framework."""
    kept: dict[str, dict[tuple[str, ...], match.Hit]] = {}
    smi, offset = None, 0
    for block in clean.blocks(log):
        text = clean.tidy(block) + "\n"
        crowded = len(block) >= clean.CROWDED
        hits = list(match.find(text, causes.messages.values(), offset, crowded))
        if not crowded:
            cut = match.find_cut(text, causes.messages.values(), offset)
            whole = {hit.form.name for hit in hits}
            hits += [hit for hit in cut if hit.form.name not in whole]
        for hit in sorted(hits, key=lambda hit: hit.at):
            same = kept.setdefault(hit.form.name, {})
            key = hit.values or (hit.form.source,)
            same.pop(key, None)
            same[key] = hit
            if len(same) > match.MAX_VALUES:
                del same[next(iter(same))]
        if (found := _parse_smi(text)) and (found.gpus or found.complaint or not smi):
            smi = found
        offset += len(text)
    every = sorted((hit.sign() for same in kept.values() for hit in same.values()), key=lambda sign: sign.at)
    observed = Observation(Machine(""), signs=tuple(every))
    if observed.signs_of("torch-no-kernels"):
        observed = observed.dropping("no-kernels", up_to=offset)
    if framework is TORCH or (observed.signs_of(*_TORCH_SAYS) and not observed.signs_of("tensorflow-named")):
        observed = replace(observed, framework=TORCH)
    elif observed.signs_of("other-library") and not observed.signs_of("tensorflow", "knime", "r"):
        observed = replace(
            observed, signs=(), framework=TORCH if observed.signs_of("brings-cudnn") else observed.framework
        )
    observed = installs.settle_installs(observed)
    return _facts(latest_run.latest_run(observed, causes), smi or nvidia_smi.SmiOutput(), card_table)


def _parse_smi(text: str) -> nvidia_smi.SmiOutput | None:
    folded = text.lower()
    last = max(folded.rfind(word) for word in ("nvidia-smi", "nvsmi", "nvml", "(uuid"))
    smi = nvidia_smi.parse(text[max(0, last - _SMI_REACH) : last + _SMI_REACH]) if last >= 0 else None
    return smi and replace(smi, evidence=tuple(map(match.safe, smi.evidence)))


def _facts(observed: Observation, smi: nvidia_smi.SmiOutput, card_table: cards.CardTable) -> Observation:
    packages = tuple(_packages(observed))
    tensorflow: list[str | None] = [package.version for package in packages if package.name.startswith("tensorflow")]
    # A post may go on to show the answer that it expected.
    builds = (
        observed.signs_of("cpu-build", "gpu-build")
        if observed.registered
        else observed.best_signs("cpu-build", "gpu-build")
    )
    path = observed.value("search-path") or ""
    if observed.framework is TORCH:
        word = (observed.value("torch-available") or "").lower()
        observed = replace(observed, registered=int(word in ("true", "yes")) if word else None)
    return replace(
        observed,
        machine=_machine(observed, smi, card_table),
        tensorflow=observed.value("tensorflow-version") or (tensorflow or [None])[-1],
        torch=observed.value("torch-version"),
        gpu_build=builds[-1].name == "gpu-build" if builds else None,
        packages=packages,
        search_path=tuple(dict.fromkeys(filter(None, path.split(":" if path[:1] in ":/" else ";")))),
        visible_devices=observed.value("visible-devices"),
        python=observed.value("store-python"),
        profiles=tuple(_PROFILES[sign.name] for sign in observed.best_signs(*_PROFILES)[:1]),
    )


def _packages(observed: Observation) -> Iterable[Package]:
    for sign in observed.signs_of("tensorflow-package", "package"):
        yield Package(canonical_name(sign.values[0]), sign.values[1], sign.line, "".join(sign.values[2:]))
    # The folders that XLA says it searched are those of the machine that built it.
    folders = () if observed.signs_of("libdevice-warning", "ptxas") else observed.signs_of("cuda-folder")
    # What a tool lists counts before a folder's name, and that before what someone writes.
    named = observed.signs_of("cuda-installed") or folders or observed.best_signs(*STATED_CUDA)
    toolkits = [Package("cuda", ".".join(sign.values), sign.line) for sign in named]
    # Beside "CUDA 10.1", "CUDA 10" says nothing more.
    yield from (each for each in toolkits if not any(x.version.startswith(f"{each.version}.") for x in toolkits))
    for sign in observed.signs_of("cudnn-installed"):
        yield Package("cudnn", ".".join(sign.values), sign.line)


def _machine(observed: Observation, smi: nvidia_smi.SmiOutput, card_table: cards.CardTable) -> Machine:
    files = [sign.values[0].lower() for sign in observed.signs_of("opened", "not-opened")]
    wsl = smi.wsl or bool(observed.signs_of("wsl"))
    if files and files[-1].endswith(".dll"):
        platform = WINDOWS
    elif observed.signs_of("arm"):
        platform = arm.ARM
    elif files:
        platform = LINUX
    elif observed.signs_of("mac"):
        platform = "osx"
    elif marks := observed.signs_of("windows", "linux"):
        windows = len(observed.signs_of("windows")) > len(marks) / 2 or observed.signs_of("dll-failed")
        inside = wsl and (observed.signs_of("linux") or not any("\\" in line for line in observed.lines("windows")))
        platform = WINDOWS if windows and not inside else LINUX
    else:
        platform = smi.platform or (LINUX if wsl else "")
    wsl = wsl and platform == LINUX
    driver = smi.driver or observed.value("kernel-version") or observed.value("stated-driver")
    findings = smi.findings(WINDOWS if platform == WINDOWS else LINUX)
    gpus = _gpus(observed, smi, card_table)
    ceilings = (".".join(sign.values) for sign in reversed(observed.signs_of("torch-old-driver")))
    ceiling = next(ceilings, smi.cuda)
    return arm.with_processor_of_cards(Machine(platform, gpus, driver, ceiling, wsl=wsl, findings=findings))


def _gpus(observed: Observation, smi: nvidia_smi.SmiOutput, card_table: cards.CardTable) -> tuple[Gpu, ...]:
    """List the cards that the text shows. nvidia-smi counts them best, and TensorFlow knows their capability."""
    described = observed.signs_of("card", "torch-card")
    stated = {sign.values[0]: Capability(*map(int, sign.values[1:])) for sign in described}
    listed = [replace(gpu, name=match.safe(gpu.name)) for gpu in smi.gpus[: match.MAX_VALUES]]
    if len(listed) < len(stated) or not listed:
        names = stated or dict.fromkeys(sign.values[0] for sign in observed.signs_of("card-named"))
        if observed.signs_of("torch-cuda"):
            names = names or dict.fromkeys(sign.values[0].strip() for sign in observed.signs_of("torch-listed-card"))
        # A post may name other cards too, such as one that works. The first is most often the writer's own.
        names = names or dict.fromkeys(sign.values[0] for sign in observed.signs_of("card-stated")[:1])
        listed = [Gpu(name, None) for name in names]
    listed = list(_with_full_names(listed, list(stated)))
    gpus = [
        replace(gpu, capability=gpu.capability or stated.get(gpu.name) or cards.capability_of(gpu.name, card_table))
        for gpu in listed
    ]
    if any(gpu.capability for gpu in gpus):
        return tuple(gpus)
    bare = {
        Capability(*map(int, sign.values)) for sign in observed.signs_of("kernels-compiled", "card-unknown-to-compiler")
    }
    bare = bare or {Capability(*map(int, sign.values)) for sign in observed.signs_of("capability-stated")[:1]}
    better = [Gpu(name, card) for name, card in stated.items()]
    return tuple(better or [Gpu(f"compute capability {card} GPU", card) for card in sorted(bare)] or gpus)


def _with_full_names(gpus: list[Gpu], names: list[str]) -> Iterator[Gpu]:
    """Complete the names that nvidia-smi cut short. Cards may look alike, so each name is used before any twice."""
    for gpu in gpus:
        start = gpu.name.removesuffix("...").strip()
        full = next((name for name in names if name.startswith(start)), None) if gpu.name.endswith("...") else None
        names = sorted(names, key=lambda name: name == full)
        yield replace(gpu, name=full or gpu.name)
