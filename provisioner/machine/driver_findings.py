"""The findings about a driver's state, worded once for a live machine and for saved nvidia-smi output."""

from __future__ import annotations

from provisioner.model import WINDOWS, Finding, advice

NO_GPU = "no-gpu"
HIDDEN = "gpu-hidden"
ABOUT_CARDS = (NO_GPU, HIDDEN)  # every other finding of detection is about the driver


def _install(platform: str, wsl: bool) -> str:
    if wsl:
        return (
            "Install the current NVIDIA driver in Windows (never inside WSL), check that `wsl -l -v` shows version 2, "
            "then run `wsl --shutdown`."
        )
    if platform == WINDOWS:
        return "Have an administrator install the card's driver from nvidia.com/drivers, then restart the computer."
    return (
        "Have an administrator install NVIDIA's driver (on Ubuntu: `sudo ubuntu-drivers install`), then restart the "
        "computer. In a container, start it with `--gpus all` instead."
    )


def no_gpu(evidence: tuple[str, ...] = (), wsl: bool = False) -> Finding:
    fix = 'To plan for another machine, name its card: --gpu "RTX 3080".'
    if wsl:
        fix = f"WSL shows a card only through Windows' driver. {_install('', wsl)}"
    return Finding(
        NO_GPU, "warning", "No NVIDIA card was found, so an env would run on the CPU.", evidence, advice(fix)
    )


def missing(platform: str, wsl: bool, evidence: tuple[str, ...]) -> Finding:
    message = "The NVIDIA driver is not installed or not running, so no program can use the card."
    return Finding("driver-missing", "error", message, evidence, advice(_install(platform, wsl)))


def cuda_library_missing(platform: str, wsl: bool, evidence: tuple[str, ...]) -> Finding:
    message = "The NVIDIA driver is running, but its CUDA part can't be loaded, so no env can use the card."
    fix = _install(platform, wsl)
    if platform != WINDOWS and not wsl:
        fix = (
            "Have an administrator install the driver's libcuda package (libnvidia-compute on Ubuntu, libcuda1 on "
            "Debian). In a container, start it with `--gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility`."
        )
    return Finding("driver-missing", "error", message, evidence, advice(fix))


def mismatch(evidence: tuple[str, ...]) -> Finding:
    return Finding(
        "driver-library-mismatch",
        "error",
        "The running NVIDIA driver and its files differ in version, as they do after an update until the next reboot.",
        evidence,
        advice("Reboot the computer. If that doesn't help, have an administrator reinstall the driver."),
    )


def too_old(platform: str, wsl: bool, evidence: tuple[str, ...]) -> Finding:
    message = "The NVIDIA driver is older than the CUDA library that talks to it."
    return Finding("driver-too-old", "error", message, evidence, advice(_install(platform, wsl)))


def stub(evidence: tuple[str, ...]) -> Finding:
    return Finding(
        "library-shadowed",
        "error",
        "A placeholder from a CUDA toolkit's `stubs` folder is loaded in place of the NVIDIA driver.",
        evidence,
        advice("Take the `stubs` folder out of LD_LIBRARY_PATH."),
    )


def hung(seconds: float, evidence: tuple[str, ...]) -> Finding:
    return Finding(
        "driver-hung",
        "error",
        f"The NVIDIA driver gave no answer within {seconds:g} s. Any program would wait for it in the same way.",
        evidence,
        advice(
            "Reboot the computer. "
            "If it is only slow (many cards, heavy load), set GPUENV_DRIVER_TIMEOUT to more seconds."
        ),
    )


def failed(evidence: tuple[str, ...]) -> Finding:
    return Finding(
        "driver-failed",
        "error",
        "The NVIDIA driver is installed but fails to start the card.",
        evidence,
        advice("Reboot the computer. If that doesn't help, show an administrator what `nvidia-smi` prints."),
    )


def hidden(count: int, total: int, value: str, platform: str) -> Finding:
    evidence = (f"CUDA_VISIBLE_DEVICES={value}",)
    clear = "`unset CUDA_VISIBLE_DEVICES`"
    if platform == WINDOWS:
        clear = "`set CUDA_VISIBLE_DEVICES=` (in PowerShell, `$env:CUDA_VISIBLE_DEVICES=$null`)"
    if count < total:
        message = f"CUDA_VISIBLE_DEVICES hides {count} of the {total} NVIDIA cards."
        return Finding(HIDDEN, "info", message, evidence, advice(f"To use them all, run {clear}."))
    return Finding(
        HIDDEN,
        "error",
        "CUDA_VISIBLE_DEVICES hides every NVIDIA card, so an env would run on the CPU.",
        evidence,
        advice(
            f"Run {clear}, and remove the variable where it is set. On a cluster, ask the scheduler for a GPU instead."
        ),
    )


def split_by_mig(listed: int, total: int) -> Finding:
    message = f"MIG is on, so CUDA gives a program a part of {listed} of the {total} NVIDIA cards."
    fix = "To choose the part, set CUDA_VISIBLE_DEVICES to one of the MIG UUIDs that `nvidia-smi -L` lists."
    return Finding(HIDDEN, "info", message, fixes=advice(fix))


def no_mig_instance(evidence: tuple[str, ...]) -> Finding:
    return Finding(
        "driver-failed",
        "error",
        "MIG is on, and there is no MIG instance that this account may use, so CUDA finds no card.",
        evidence,
        advice("On a cluster, ask the scheduler for a GPU. Otherwise have an administrator create an instance."),
    )
