"""Turns an Activation into the hook: the modules in site-packages that work however Python was started."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from provisioner.activation.model import CUDA_FOLDER, Activation
from provisioner.activation.shells import fill
from provisioner.quoting import shell_join

if TYPE_CHECKING:  # they bring the catalogue, which `run` and `list` don't need
    from provisioner.activation.card_guard import CardGuard
    from provisioner.activation.old_release import OldRelease

FOR_PIP = "_gpuenv_pip"
MODULES = ("_gpuenv_hook", "_gpuenv_cuda", "_gpuenv_cards", "_gpuenv_paths", FOR_PIP)
TF1_PACKAGE = "_gpuenv_tf1"
_TF1_SOURCE = Path(__file__).parent.parent / "tf1"


def files(activation: Activation, guard: CardGuard | None, old: OldRelease) -> dict[str, str]:
    """The text of the hook's files, by their paths from the prefix.

    The .pth file comes last, so that it never names a module that isn't written yet.
    """
    if not activation.site_packages:
        return {}
    watcher, loader, cards, paths, _ = MODULES
    variables = dict(activation.configured + activation.variables)
    texts = {f"{cards}.py": _cards(activation, guard)} if guard else {}
    texts |= _tf1_package() if old.acts_as else {}
    needs_ascii = activation.windows and activation.xla_flag
    if needs_ascii:
        texts[f"{paths}.py"] = Path(__file__).with_name("ascii_paths.py").read_text(encoding="utf-8")
    if activation.personal:
        texts[f"{FOR_PIP}.py"] = fill("pip.py.in")
    texts[f"{loader}.py"] = fill(
        "cuda.py.in",
        prefix=ascii(activation.prefix),
        variables=ascii(variables),
        defaults=ascii(dict(activation.defaults)),
        programs=ascii([activation.path(folder) for folder in activation.hook_programs]),
        library_folder=ascii(activation.library_folder and activation.path(activation.library_folder)),
        xla_flag=ascii(activation.xla_flag),
        cuda_folder=ascii(activation.path(CUDA_FOLDER) if needs_ascii else None),
        preload="".join(f"    {activation.path(path)!a},\n" for path in activation.preload),
    )
    texts[f"{watcher}.py"] = fill(
        "hook.py.in",
        prefix=ascii(activation.prefix),
        site_packages=ascii(activation.path(activation.site_packages)),
        caps=ascii(activation.caps),
        keeps_user_site=ascii(activation.keeps_user_site),
        personal=ascii(activation.personal),
        modules=ascii(activation.modules),
        guarded=ascii(guard is not None),
        without_tf32=ascii(old.without_tf32),
        acts_as=ascii(old.acts_as),
        repair=ascii(shell_join(activation.platform, "gpuenv", "doctor", "--fix", activation.prefix)),
        functions=shared_functions(),
        names=ascii(tuple(variables)),
    )
    texts[f"{watcher}.pth"] = f"import {watcher}\n"
    return {f"{activation.site_packages}/{name}": text for name, text in texts.items()}


def shared_functions() -> str:
    """The source that the hook and the .exe launchers both hold."""
    return f"{fill('caps.py.in')}\n\n{fill('moved.py.in')}".rstrip()


def _tf1_package() -> dict[str, str]:
    return {
        f"{TF1_PACKAGE}/{file.relative_to(_TF1_SOURCE).as_posix()}": file.read_text(encoding="utf-8")
        for file in sorted(_TF1_SOURCE.rglob("*.py"))
    }


def _cards(activation: Activation, guard: CardGuard) -> str:
    return fill(
        "cards.py.in",
        title=ascii(guard.title),
        refused=ascii([(tuple(oldest), tuple(newest), code) for oldest, newest, code in guard.refused]),
        create=ascii(guard.create),
        only_with=ascii(guard.only_with),
        python=ascii(activation.path(activation.python or "")),
        doctor=ascii(shell_join(activation.platform, "gpuenv", "doctor", activation.prefix)),
    )
