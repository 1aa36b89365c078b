"""Asks the NVIDIA driver's two libraries about the cards.

It prints one JSON line for NVML and then one for CUDA, so the first survives a hang or a crash in the second.
"""

import ctypes
import json
import os
import sys
from typing import Any, Dict, List, Optional

CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76  # CUdevice_attribute
NO_SUCH_FUNCTION = -1


def places(linux_name: str, windows_name: str) -> List[str]:
    """The paths at which to try one of the driver's libraries, in order."""
    if sys.platform != "win32":
        return [linux_name, "/usr/lib/wsl/lib/" + linux_name]
    folders = [
        os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32"),
        os.path.join(os.environ.get("PROGRAMW6432", r"C:\Program Files"), "NVIDIA Corporation", "NVSMI"),
    ]
    folders += os.environ.get("PATH", "").split(os.pathsep)  # TensorFlow searches PATH; ctypes doesn't
    paths = [os.path.join(folder, windows_name) for folder in folders if os.path.isabs(folder)]
    return [path for path in paths if os.path.isfile(path)] or [windows_name]


def load(paths: List[str], answer: Dict[str, Any]) -> Optional[ctypes.CDLL]:
    for path in paths:
        try:
            return ctypes.CDLL(path)
        except OSError as error:
            answer.setdefault("load_error", str(error))
    return None


def call(library: ctypes.CDLL, name: str, *arguments: Any) -> int:
    """Call the function's second version, or else its first, and return its status. Zero is success."""
    function = getattr(library, name + "_v2", None) or getattr(library, name, None)
    return int(function(*arguments)) if function else NO_SUCH_FUNCTION


def number(library: ctypes.CDLL, name: str, *arguments: Any) -> Optional[int]:
    """Call a function that writes an int to its first argument. Returns that, or None if it fails."""
    value = ctypes.c_int()
    return None if call(library, name, ctypes.byref(value), *arguments) else value.value


def text(library: ctypes.CDLL, name: str, before: List[Any], after: List[Any]) -> Optional[str]:
    """Call a function that fills a buffer, which goes between `before` and `after`. Returns None if it fails."""
    buffer = ctypes.create_string_buffer(256)
    failed = call(library, name, *before, buffer, len(buffer), *after)
    return None if failed else buffer.value.decode("utf-8", "replace")


def ask_nvml() -> Dict[str, Any]:
    """Ask NVML, which knows the driver's release and lists cards whatever CUDA_VISIBLE_DEVICES says."""
    answer: Dict[str, Any] = {"library": "nvml", "gpus": []}
    nvml = load(places("libnvidia-ml.so.1", "nvml.dll"), answer)
    if nvml is None:
        return answer
    answer["status"] = call(nvml, "nvmlInit")
    if answer["status"]:
        return answer
    answer["driver"] = text(nvml, "nvmlSystemGetDriverVersion", [], [])
    answer["cuda"] = number(nvml, "nvmlSystemGetCudaDriverVersion")
    for index in range(number(nvml, "nvmlDeviceGetCount") or 0):
        handle, major, minor = ctypes.c_void_p(), ctypes.c_int(), ctypes.c_int()
        if call(nvml, "nvmlDeviceGetHandleByIndex", index, ctypes.byref(handle)):
            continue  # a card that this user may not use
        call(nvml, "nvmlDeviceGetCudaComputeCapability", handle, ctypes.byref(major), ctypes.byref(minor))
        memory = (ctypes.c_ulonglong * 3)()  # total, free, used
        nvml.nvmlDeviceGetMemoryInfo(handle, memory)  # not its _v2, which takes another structure
        mig, pending = ctypes.c_int(), ctypes.c_int()
        call(nvml, "nvmlDeviceGetMigMode", handle, ctypes.byref(mig), ctypes.byref(pending))
        answer["mig"] = answer.get("mig") or bool(mig.value)
        answer["gpus"].append(
            {
                "name": text(nvml, "nvmlDeviceGetName", [handle], []),
                "capability": [major.value, minor.value],
                "bytes": memory[0],
                "uuid": (text(nvml, "nvmlDeviceGetUUID", [handle], []) or "")[4:].replace("-", ""),
            }
        )
    call(nvml, "nvmlShutdown")
    return answer


def ask_cuda() -> Dict[str, Any]:
    """Ask the driver's CUDA library, which sees the cards that TensorFlow will see."""
    answer: Dict[str, Any] = {"library": "cuda", "gpus": []}
    cuda = load(places("libcuda.so.1", "nvcuda.dll"), answer)
    if cuda is None:
        return answer
    answer["status"] = call(cuda, "cuInit", 0)
    answer["cuda"] = number(cuda, "cuDriverGetVersion")
    if answer["status"]:
        return answer
    for index in range(number(cuda, "cuDeviceGetCount") or 0):
        device = number(cuda, "cuDeviceGet", index)
        if device is None:
            continue
        memory, uuid = ctypes.c_size_t(), ctypes.create_string_buffer(16)
        call(cuda, "cuDeviceTotalMem", ctypes.byref(memory), device)
        call(cuda, "cuDeviceGetUuid", uuid, device)
        parts = (CAPABILITY_MAJOR, CAPABILITY_MINOR)
        answer["gpus"].append(
            {
                "name": text(cuda, "cuDeviceGetName", [], [device]),
                "capability": [number(cuda, "cuDeviceGetAttribute", part, device) or 0 for part in parts],
                "bytes": memory.value,
                "uuid": uuid.raw.hex(),
            }
        )
    return answer


def main() -> None:
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetErrorMode(0x8003)  # a broken DLL must not open a dialog box
    for ask in (ask_nvml, ask_cuda):
        print("\n" + json.dumps(ask()), flush=True)
    os._exit(0)  # unloading the driver can be slow


if __name__ == "__main__":
    main()
