"""Observes any interpreter from inside: `python doctor_env.py REQUEST.json`. It reports facts and judges nothing."""

import importlib.util
import json
import os
import re
import site
import sys
from functools import partial
from typing import Any, Dict, Iterator, List, Tuple

Facts = Dict[str, Any]

HERE = os.path.dirname(os.path.abspath(__file__))
VARIABLES = re.compile(r"PATH|LD_LIBRARY_PATH|LD_PRELOAD|PYTHONPATH|XLA_FLAGS|CUDA_(VISIBLE_DEVICES|HOME|PATH.*)")


def sibling(name: str) -> Any:
    """Load another probe from this folder, which isn't on `sys.path`."""
    spec = importlib.util.spec_from_file_location("gpuenv_" + name, os.path.join(HERE, name + ".py"))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


steps, libraries, tensorflow = sibling("verify_env"), sibling("verify_libraries"), sibling("check_tensorflow")
CHECKS = {"tensorflow": tensorflow, "torch": sibling("check_torch")}


def variables() -> Facts:
    return {name: libraries.portable(value) for name, value in os.environ.items() if VARIABLES.fullmatch(name)}


def origin(module: str) -> str:
    spec = importlib.util.find_spec(module)
    return spec.origin or "" if spec and spec.has_location else ""


def interpreter() -> Facts:
    places = {
        "executable": sys.executable,
        "prefix": sys.prefix,
        "base": sys.base_prefix,
        "user_site": getattr(site, "USER_SITE", None) or "",  # an old virtualenv has a site module of its own
    }
    places.update((name, origin(name)) for name in CHECKS)
    facts = {key: libraries.portable(path) for key, path in places.items()}
    return dict(facts, version="{}.{}.{}".format(*sys.version_info), packages=packages(), variables=variables())


def packages() -> List[List[str]]:
    """List each package's name, version and folder, in the order in which Python looks."""
    found = []
    for folder in sys.path:
        for entry in sorted(os.listdir(folder)) if os.path.isdir(folder) and os.access(folder, os.R_OK) else ():
            match = re.fullmatch(r"(\w[^-]*)-(\d[^-]*)(-.*)?\.(dist|egg)-info", entry)
            if match:
                found.append([match.group(1), match.group(2), libraries.portable(folder)])
    return found


def import_framework(name: str) -> Facts:
    """Import a framework and describe its build, even on a card that the env's hook refuses: nothing is computed."""
    try:
        facts: Facts = CHECKS[name].load()
    except ImportError as error:
        if not hasattr(error, "gpuenv_refusal"):
            raise
        vars(sys.modules["_gpuenv_hook"])["GUARDED"] = False
        facts = dict(CHECKS[name].load(), refusal=error.gpuenv_refusal)
    facts["path"] = libraries.portable(facts["path"])
    if name != "tensorflow":
        return facts
    tf = sys.modules["tensorflow"]
    with_cuda = getattr(getattr(tf, "test", None), "is_built_with_cuda", None)
    build: Facts = getattr(getattr(tf, "sysconfig", None), "get_build_info", dict)()
    versions = {part: str(build.get(part + "_version", "")) for part in ("cuda", "cudnn")}
    return dict(facts, gpu_build=with_cuda and bool(with_cuda()), **versions)


def wanted(request: Facts, python: Facts, imported: Facts) -> List[List[str]]:
    """Choose the libraries to open: the catalogue's for this release, unless the build names or has opened others."""
    if request["libraries"] is not None or imported.get("gpu_build") is False:
        return request["libraries"] or []
    listed = [version for name, version, _ in python["packages"] if name.lower() in request["packages"]]
    version = imported.get("version") or request["version"] or "".join(listed[:1] if python["tensorflow"] else ())
    minor = ".".join(version.split(".")[:2])
    files = dict(request["by_release"].get(minor, ()))
    files.update(request["by_cuda"].get(".".join(imported.get("cuda", "").split(".")[:2]), ()))
    files.update(request["by_cudnn"].get(imported.get("cudnn", "").split(".")[0], ()))
    for path in mapped():
        match = re.fullmatch(r"(lib(\w+)\.so\.)(\d+)((\.\d+)?)[.\d]*", os.path.basename(path))
        if match and match.group(2) in files and not (match.group(0) + ".").startswith(files[match.group(2)] + "."):
            major = match.group(1) + match.group(3)
            names = (major + match.group(4), major + ".0", major)
            files[match.group(2)] = next(filter(is_open, names), files[match.group(2)])
    return [[name, file] for name, file in files.items() if name not in request["unused"].get(minor, ())]


def opened_by_torch() -> List[List[str]]:
    """The chief libraries that PyTorch has loaded. It links to them, so its import fails without one."""
    found = (re.match(r"lib(cudart|cublas|cudnn)\.so\.\d+", os.path.basename(path)) for path in mapped())
    return sorted([match.group(1), match.group(0)] for match in found if match and is_open(match.group(0)))


def with_parts(files: List[List[str]], known: Facts) -> Iterator[Tuple[str, str]]:
    """The files with their parts, and with the other libraries that TensorFlow opens along with them."""
    for name, file in libraries.with_parts(files, known):
        yield name, file
        major = re.search(r"[._](1\d)(\.dll)?$", file)  # Windows writes 9.0 as 90, and 10.0 as 100
        for companion, since in known.get(name, {}).get("companions", {}).items():
            if major and int(major.group(1)) >= since:
                yield companion.lower(), file.replace(name, companion)


def mapped() -> List[str]:
    """The paths of the libraries that this process has loaded; none on Windows."""
    try:
        with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
            return sorted({line[line.index("/") :].rstrip("\n") for line in maps if "/lib" in line})
    except OSError:
        return []


def is_open(file: str) -> bool:
    try:
        libraries.ctypes.CDLL(file, mode=os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def open_all(files: List[List[str]], request: Facts, tf: Any) -> None:
    cudnn = ""  # the folder of the one that loaded
    for name, file in with_parts(files, request["known"]) if request["parts"] else files:
        part = name.startswith("cudnn_")
        if file not in request["skip"] and (cudnn or not part):
            action = partial(describe, name, file, request, tf, cudnn if part else "")
            facts = steps.step("library", name + " " + file, action)
            if name == "cudnn":
                cudnn = os.path.dirname((facts or {}).get("path", ""))


def describe(name: str, file: str, request: Facts, tf: Any, beside: str) -> Facts:
    """Open and describe a library. cuDNN's parts are also sought `beside` cuDNN, as it does and TensorFlow doesn't."""
    prefix, known = request["prefix"], request["known"]
    facts: Facts = libraries.describe(name, file, prefix, tf, known)
    if "unloadable" in facts and beside and os.path.isfile(os.path.join(beside, file)):
        facts = dict(libraries.describe(name, os.path.join(beside, file), prefix, None, known), file=file)
    return facts


def examine(request: Facts) -> None:
    """Run and report each step that the request asks for."""
    python = steps.step("python", "", interpreter)
    if python is None:
        return
    name = request["framework"] or ("torch" if python["torch"] and not python["tensorflow"] else "tensorflow")
    check, module, imported = CHECKS[name], None, None
    if python[name] and request["imports"]:
        imported = steps.step("import", name, partial(import_framework, name))
        module = sys.modules[name] if imported else None
    steps.step("variables", "", variables)  # a hook may have changed them
    counts, early = module is not None and request["devices"], check.lists_without_opening(module)
    if counts and early:
        steps.step("devices", "", partial(check.list_gpus, module))
    if name == "tensorflow":
        open_all(wanted(request, python, imported or {}), request, module)
    else:  # a wheel's own cuDNN finds its parts
        files = opened_by_torch() if request["libraries"] is None else request["libraries"]
        open_all(files, dict(request, parts=False), None)
    if request["ptxas"]:
        steps.step("ptxas", "", libraries.ptxas)
        steps.step("libdevice", "", libraries.libdevice)
    if counts and not early:  # it can list its devices only by opening them, which may abort
        steps.step("devices", "", partial(check.list_gpus, module))


def main() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    steps.crash_quietly()
    with open(sys.argv[1], encoding="ascii") as file:
        examine(json.load(file))
    sys.stdout.flush()
    steps.say({"event": "done"})
    os._exit(0)  # tearing down CUDA can hang


if __name__ == "__main__":
    main()
