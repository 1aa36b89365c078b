"""Asks the operating system, without NVIDIA's driver, for its name, glibc, AVX and the cards on the PCI bus."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from pathlib import Path

from provisioner.model import Machine

ROOT = Path("/")
_UNNAMED = "NVIDIA card (PCI 10de:{})"
_PCI_NAMES = ("usr/share/misc/pci.ids", "usr/share/hwdata/pci.ids", "usr/share/pci.ids")


def this_platform() -> str:
    """This computer's conda subdir."""
    if sys.platform == "win32":
        processor = os.environ.get("PROCESSOR_ARCHITEW6432") or os.environ.get("PROCESSOR_ARCHITECTURE", "AMD64")
        return subdir("win", processor)
    return subdir(sys.platform, os.uname().machine)


def subdir(system: str, processor: str) -> str:
    """Name a system and a processor as conda does, such as linux-64."""
    bits = {"x86_64": "64", "amd64": "64", "x86": "32", "i386": "32", "i686": "32"}
    name = {"darwin": "osx"}.get(system, system.rstrip("0123456789"))
    return f"{name}-{bits.get(processor.lower(), processor.lower())}"


def describe(root: Path = ROOT) -> Machine:
    """Describe this computer's system, without its cards and driver."""
    if sys.platform == "win32":
        return Machine(this_platform(), avx=_windows_avx(), os=_windows_name())
    if sys.platform == "darwin":
        return Machine(this_platform(), os="macOS")
    release = _read(root / "etc/os-release") or _read(root / "usr/lib/os-release")
    name = re.search(r"^PRETTY_NAME=[\"']?([^\"'\n]+)", release, re.M)
    flags = re.search(r"^flags\s*:(.*)", _read(root / "proc/cpuinfo", 8192), re.M)
    return Machine(
        this_platform(),
        glibc=_glibc(),
        avx="avx" in flags[1].split() if flags else None,
        avx2="avx2" in flags[1].split() if flags else None,
        os=name[1] if name else "Linux",
        wsl="microsoft" in _read(root / "proc/sys/kernel/osrelease").lower(),
    )


def pci_cards(root: Path = ROOT) -> list[str]:
    """List the names of the NVIDIA cards that are plugged in. Their audio, USB and bridge devices don't count."""
    if sys.platform == "win32":
        return _registry_cards()
    names = []
    with contextlib.suppress(OSError):
        for device in sorted((root / "sys/bus/pci/devices").iterdir()):
            if _read(device / "vendor") == "0x10de" and _read(device / "class").startswith("0x03"):
                information = _read(root / "proc/driver/nvidia/gpus" / device.name / "information")
                model = re.search(r"^Model:[ \t]*(?!Unknown)(\w.*)", information, re.M)
                names.append(model[1] if model else _pci_name(_read(device / "device").removeprefix("0x"), root))
    return names


def kernel_driver(root: Path = ROOT) -> str | None:
    """Return the version of the NVIDIA module that Linux has loaded, if any."""
    match = re.search(r"NVRM version:.*?\s(\d{3,4}(?:\.\d+)+)\s", _read(root / "proc/driver/nvidia/version") + "\n")
    return match[1] if match else None


def _read(path: Path, limit: int = -1) -> str:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(limit).strip()
    except OSError:
        return ""


def _glibc() -> str | None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError, ValueError):
            if match := re.search(r"\d+\.\d+", os.confstr("CS_GNU_LIBC_VERSION") or ""):
                return match[0]
    return None


def _pci_name(device: str, root: Path) -> str:
    for path in _PCI_NAMES:
        vendor = re.search(r"^10de .*\n(?:[\t#].*\n?)*", _read(root / path), re.M)
        if vendor and (name := re.search(rf"^\t{re.escape(device)} .*\[(.+)\]", vendor[0], re.M)):
            return name[1]
    return _UNNAMED.format(device)


if sys.platform == "win32":
    import ctypes
    import winreg

    _PCI_KEY = r"SYSTEM\CurrentControlSet\Enum\PCI"
    _NO_SUCH_DEVNODE = 0x0D

    def _windows_name() -> str:
        version = sys.getwindowsversion()
        if version.product_type != 1:
            return f"Windows Server (build {version.build})"
        return f"Windows {11 if version.build >= 22000 else version.major}"

    def _windows_avx() -> bool | None:
        # IsProcessorFeaturePresent denies AVX on every Windows before 10 2004.
        enabled = getattr(ctypes.windll.kernel32, "GetEnabledXStateFeatures", None)
        features = enabled() if enabled else 0
        return bool(features & 4) if features else None

    def _subkeys(path: str) -> list[str]:
        try:
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
                return [winreg.EnumKey(key, index) for index in range(winreg.QueryInfoKey(key)[0])]
        except OSError:
            return []

    def _value(path: str, name: str) -> str:
        try:
            with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
                return str(winreg.QueryValueEx(key, name)[0])
        except OSError:
            return ""

    def _unplugged(instance: str) -> bool:
        """The registry remembers every card that was ever there."""
        node = ctypes.c_ulong()
        return bool(ctypes.windll.cfgmgr32.CM_Locate_DevNodeW(ctypes.byref(node), instance, 0) == _NO_SUCH_DEVNODE)

    def _registry_cards() -> list[str]:
        names = []
        for device in _subkeys(_PCI_KEY):
            if not (nvidia := re.match(r"VEN_10DE&DEV_(\w{4})", device, re.I)):
                continue
            for instance in _subkeys(rf"{_PCI_KEY}\{device}"):
                path = rf"{_PCI_KEY}\{device}\{instance}"
                if "CC_03" in _value(path, "CompatibleIDs").upper() and not _unplugged(rf"PCI\{device}\{instance}"):
                    name = _value(path, "DeviceDesc").rpartition(";")[2]  # with no driver: "3D Video Controller"
                    names.append(name if "NVIDIA" in name else _UNNAMED.format(nvidia[1].lower()))
        return names
