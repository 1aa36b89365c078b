"""Reads a driver's version and a platform as people type them."""

from __future__ import annotations

import re
import unicodedata

from provisioner.errors import bad_input
from provisioner.model import LINUX, WINDOWS


def parse_driver(text: str) -> str:
    """Read a driver's version, in nvidia-smi's form or in Windows Device Manager's, and return nvidia-smi's form."""
    typed = unicodedata.normalize("NFKC", text).strip().lower().replace(",", ".")
    if windows := re.fullmatch(r"[0-9]{1,2}\.[0-9]{1,2}\.1([0-9])\.([0-9]{1,4})", typed):
        digits = windows[1] + windows[2].zfill(4)  # 31.0.15.3623 ends in 5 3623
        return f"{digits[:3]}.{digits[3:]}"
    if release := re.fullmatch(r"[rv]?([1-9][0-9]{2}(?:\.[0-9]{1,3}){0,2})", typed):
        return release[1]
    like_cuda = " It looks like a CUDA version." if re.fullmatch(r"\d{1,2}\.\d", typed) else ""
    raise bad_input(
        "bad-driver",
        f"{text[:60]!r} is not an NVIDIA driver's version.{like_cuda}",
        'Give the "Driver Version" that nvidia-smi shows, such as 536.23, or Device Manager\'s, such as 31.0.15.3623.',
    )


def parse_platform(text: str) -> str:
    """Read a name such as "windows" or "wsl2", and return linux-64 or win-64."""
    typed = re.sub(r"[\s_-]", "", text.lower())
    if re.fullmatch(r"(linux|wsl2?)(64|x64|x8664|amd64)?", typed):
        return LINUX
    if re.fullmatch(r"win(dows)?(10|11)?(64|x64|x8664|amd64)?", typed):
        return WINDOWS
    raise bad_input(
        "bad-platform",
        f"gpuenv can't make envs for the platform {text[:60]!r}.",
        f"Give --platform {LINUX} (also for WSL2) or --platform {WINDOWS}.",
    )
