"""Gathers the signs of a whole text, and states the facts that they show."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from provisioner.catalog.causes import Causes
from provisioner.decide.request import canonical_name
from provisioner.diagnosis.logs import clean, latest_run, match
from provisioner.diagnosis.observation import STATED_CARD, STATED_CUDA, Observation, Package
from provisioner.machine import cards, nvidia_smi
from provisioner.model import LINUX, WINDOWS, Capability, Gpu, Machine

_SMI_REACH = 20_000


def observe_text(log: str, causes: Causes, known: cards.CardTable) -> Observation:
    """The facts that a log, or a post that holds one, shows."""
    kept: dict[str, dict[tuple[str, ...], match.Hit]] = {}
    report, offset = None, 0
    for block in clean.blocks(log):
        text = clean.tidy(block) + "\n"
        crowded = len(block) >= clean.CROWDED
        sought = (message for message in causes.messages.values() if not (crowded and message.prose))
        hits = list(match.find(text, sought, offset, crowded))
        if not crowded:
            cut = match.find_cut(text, causes.messages.values(), offset)
            whole = {hit.form.name for hit in hits}
            hits += [hit for hit in cut if hit.form.name not in whole]
        for hit in sorted(hits, key=lambda hit: hit.at):
            same = kept.setdefault(hit.form.name, {})
            key = hit.values or (hit.form.source,)
            same.pop(key, None)
            same[key] = hit
            if len(same) > match.MOST:
                del same[next(iter(same))]
        if (found := _smi(text)) and (found.gpus or found.complaint or not report):
            report = found
        offset += len(text)
    every = sorted((hit.sign() for same in kept.values() for hit in same.values()), key=lambda sign: sign.at)
    seen = Observation(Machine(""), signs=tuple(every))
    if seen.seen("other-library") and not seen.seen("tensorflow", "knime", "r"):
        seen = replace(seen, signs=())
    if seen.seen("smi-named"):
        seen = replace(seen, signs=tuple(sign for sign in seen.signs if sign.name != "cuda-claimed"))
    return _facts(latest_run.latest_run(seen, causes), report or nvidia_smi.SmiOutput(), known)


def _smi(text: str) -> nvidia_smi.SmiOutput | None:
    folded = text.lower()
    last = max(folded.rfind(word) for word in ("nvidia-smi", "nvsmi", "nvml", "(uuid"))
    report = nvidia_smi.parse(text[max(0, last - _SMI_REACH) : last + _SMI_REACH]) if last >= 0 else None
    return report and replace(report, evidence=tuple(map(match.safe, report.evidence)))


def _facts(seen: Observation, report: nvidia_smi.SmiOutput, known: cards.CardTable) -> Observation:
    packages = tuple(_packages(seen))
    tensorflow: list[str | None] = [package.version for package in packages if package.name.startswith("tensorflow")]
    # A post may go on to show the answer that it expected.
    builds = seen.seen("cpu-build", "gpu-build") if seen.registered else seen.best("cpu-build", "gpu-build")
    path = seen.value("search-path") or ""
    hosts = {"knime-keras": "knime-keras", "knime": "knime-tf2", "r": "r", "jupyter": "jupyter"}
    return replace(
        seen,
        machine=_machine(seen, report, known),
        tensorflow=seen.value("tensorflow-version") or (tensorflow or [seen.value("tensorflow-shortened")])[-1],
        gpu_build=builds[-1].name == "gpu-build" if builds else None,
        packages=packages,
        search_path=tuple(dict.fromkeys(filter(None, path.split(":" if path[:1] in ":/" else ";")))),
        visible_devices=seen.value("visible-devices"),
        python=seen.value("store-python"),
        profiles=tuple(profile for sign, profile in hosts.items() if seen.seen(sign))[:1],
    )


def _packages(seen: Observation) -> Iterable[Package]:
    for sign in seen.seen("tensorflow-package", "package"):
        yield Package(canonical_name(sign.values[0]), sign.values[1], sign.line, "".join(sign.values[2:]))
    # The folders that XLA says it searched are those of the machine that built it.
    folders = () if seen.seen("libdevice-warning", "ptxas") else seen.seen("cuda-folder")
    # What a tool lists counts before a folder's name, and that before what someone writes.
    named = seen.seen("cuda-installed") or folders or seen.best(*STATED_CUDA)
    toolkits = [Package("cuda", ".".join(sign.values), sign.line) for sign in named]
    # Beside "CUDA 10.1", "CUDA 10" says nothing more.
    yield from (each for each in toolkits if not any(x.version.startswith(f"{each.version}.") for x in toolkits))
    for sign in seen.seen("cudnn-installed"):
        yield Package("cudnn", ".".join(sign.values), sign.line)


def _machine(seen: Observation, report: nvidia_smi.SmiOutput, known: cards.CardTable) -> Machine:
    files = [sign.values[0].lower() for sign in seen.seen("opened", "not-opened")]
    wsl = report.wsl or bool(seen.seen("wsl") or (seen.seen("without-numa") and seen.seen("windows")))
    if files:
        platform = WINDOWS if files[-1].endswith(".dll") else LINUX
    elif marks := seen.seen("windows", "linux"):
        windows = len(seen.seen("windows")) > len(marks) / 2 or seen.seen("dll-failed")
        inside = wsl and (seen.seen("linux") or not any("\\" in line for line in seen.lines("windows")))
        platform = WINDOWS if windows and not inside else LINUX
    else:
        platform = report.platform or (LINUX if wsl else "")
    wsl = wsl and platform == LINUX
    driver = report.driver or seen.value("kernel-version") or seen.value("stated-driver")
    findings = report.findings(platform or LINUX)
    return Machine(platform, _gpus(seen, report, known), driver, report.cuda, wsl=wsl, findings=findings)


def _gpus(seen: Observation, report: nvidia_smi.SmiOutput, known: cards.CardTable) -> tuple[Gpu, ...]:
    """nvidia-smi counts the cards best, and TensorFlow knows their capability."""
    stated = {sign.values[0]: Capability(*map(int, sign.values[1:])) for sign in seen.seen("card")}
    listed = [replace(gpu, name=match.safe(gpu.name)) for gpu in report.gpus[: match.MOST]]
    if len(listed) < len(stated) or not listed:
        names = stated or dict.fromkeys(sign.values[0] for sign in seen.seen("card-named"))
        # A post may name other cards too, such as one that works. The first is most often the writer's own.
        names = names or dict.fromkeys(sign.values[0] for sign in seen.best(*STATED_CARD)[:1])
        listed = [Gpu(name, None) for name in names]
    listed = list(_in_full(listed, list(stated)))
    gpus = [
        replace(gpu, capability=gpu.capability or stated.get(gpu.name) or cards.capability_of(gpu.name, known))
        for gpu in listed
    ]
    if any(gpu.capability for gpu in gpus):
        return tuple(gpus)
    bare = {Capability(*map(int, sign.values)) for sign in seen.seen("kernels-compiled", "card-unknown-to-compiler")}
    bare = bare or {Capability(*map(int, sign.values)) for sign in seen.seen("capability-stated")[:1]}
    better = [Gpu(name, card) for name, card in stated.items()]
    return tuple(better or [Gpu(f"compute capability {card} GPU", card) for card in sorted(bare)] or gpus)


def _in_full(gpus: list[Gpu], names: list[str]) -> Iterator[Gpu]:
    """nvidia-smi cuts long names short, so that different cards may look alike. Each name is used before any twice."""
    for gpu in gpus:
        start = gpu.name.removesuffix("...").strip()
        full = next((name for name in names if name.startswith(start)), None) if gpu.name.endswith("...") else None
        names = sorted(names, key=lambda name: name == full)
        yield replace(gpu, name=full or gpu.name)
