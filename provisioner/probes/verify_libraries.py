"""Opens CUDA's libraries as TensorFlow does, and asks each which file and which version it is."""

import ctypes
import os
import re
import subprocess
import sys
from typing import Any, Dict, Iterator, List, Tuple

Facts = Dict[str, Any]
Table = Dict[str, Facts]  # the request's `known`, from diagnosis/verify/library_table.py


def with_parts(libraries: List[List[str]], known: Table) -> Iterator[Tuple[str, str]]:
    """Each library's name and file, followed by those of the parts that it opens at first use."""
    for name, file in libraries:
        yield name, file
        major = "".join(re.findall(r"\d+", file)[-1:])
        for part in known.get(name, {}).get("parts", {}).get(major, ()):
            yield part, file.replace(name, part)


def describe(name: str, file: str, prefix: str, tf: Any, known: Table) -> Facts:
    """Open a library, and report its path and version, or why it doesn't load."""
    folders = ("lib", os.path.join("Library", "bin"), "bin")
    facts: Facts = {"file": file, "in_env": any(os.path.exists(os.path.join(prefix, f, file)) for f in folders)}
    try:
        library, path = load(file, tf)
    except OSError as error:
        return dict(facts, unloadable=str(error))
    facts["path"] = portable(os.path.realpath(path))
    preloaded = getattr(sys.modules.get("_gpuenv_cuda"), "PRELOAD", ())
    facts["by_hook"] = any(folder_of(each) == folder_of(path) for each in preloaded)
    try:
        facts.update(ask_version(known.get(name.lower(), {}), library))
    except AttributeError as error:
        facts["hollow"] = str(error)
    return facts


def folder_of(path: str) -> str:
    return os.path.normcase(os.path.dirname(os.path.realpath(path)))


if sys.platform == "win32":

    def load(file: str, tf: Any) -> Tuple[ctypes.CDLL, str]:
        """Open a DLL by TensorFlow's own call, which searches PATH. ctypes' default call doesn't, from Python 3.8."""
        kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel32.LoadLibraryExW.restype = ctypes.c_void_p
        with_altered_search_path = 8
        handle = kernel32.LoadLibraryExW(file, None, with_altered_search_path)
        if not handle:
            raise ctypes.WinError(ctypes.get_last_error())
        path = ctypes.create_unicode_buffer(32768)
        kernel32.GetModuleFileNameW(ctypes.c_void_p(handle), path, len(path))
        return ctypes.CDLL(file, handle=handle), path.value

    def portable(path: str) -> str:
        return path

else:

    def load(file: str, tf: Any) -> Tuple[ctypes.CDLL, str]:
        """Have TensorFlow open a library, and then get that copy and its path through ctypes.

        The search depends on who asks: conda's ctypes looks in the env first, and TensorFlow may not.
        """
        if tf is not None:
            try:
                tf.load_op_library(file)
            except tf.errors.NotFoundError as error:
                raise OSError(str(error)) from None
        library = ctypes.CDLL(file)
        link_map = ctypes.POINTER(ctypes.c_char_p)()  # its second field is the path
        rtld_di_linkmap = 2
        ctypes.CDLL("libdl.so.2").dlinfo(ctypes.c_void_p(library._handle), rtld_di_linkmap, ctypes.byref(link_map))
        return library, os.fsdecode(link_map[1])

    def portable(path: str) -> str:
        """Decode a path again as UTF-8. Python 3.6 decodes paths as ASCII in the C locale."""
        return os.fsencode(path).decode("utf-8", "surrogateescape")


def ask_version(row: Facts, library: ctypes.CDLL) -> Facts:
    """Calls the function that the row names. Raises AttributeError if the library lacks it."""
    if "function" not in row:
        return {}
    function, gives = getattr(library, row["function"]), row["gives"]
    first, second = ctypes.c_int(), ctypes.c_int()
    if gives == "returned-number":
        function.restype = ctypes.c_size_t
        number = function()
        major, rest = divmod(number, 10000 if number >= 90000 else 1000)
        return {"version": f"{major}.{rest // 100}.{rest % 100}"}
    if gives == "runtime-number":
        status = function(ctypes.byref(first))  # before CUDA 12, this needs a GPU
        return {"version": f"{first.value // 1000}.{first.value % 1000 // 10}"} if first.value else {"status": status}
    if gives == "major-and-minor":
        status = function(ctypes.byref(first), ctypes.byref(second))
        return {"status": status} if status else {"version": f"{first.value}.{second.value}"}
    if gives == "property":
        parts = []
        for major_minor_patch in range(3):
            status = function(major_minor_patch, ctypes.byref(first))
            if status:
                return {"status": status}
            parts.append(str(first.value))
        return {"version": ".".join(parts)}
    return {"status": function()}


def xla_file(*parts: str) -> str:
    """The path of a file in the CUDA folder that XLA_FLAGS names. It raises LookupError if that names none."""
    flags = os.environ.get("XLA_FLAGS", "")
    if sys.platform == "win32":  # as XLA reads it, which garbles letters outside ASCII
        flags = flags.encode("mbcs", "replace").decode("utf-8", "replace")
    values = re.findall(r"""--xla_gpu_cuda_data_dir=(?:'([^']*)'|"((?:\\.|[^"\\])*)"|(\S+))""", flags)
    if not values:
        raise LookupError(f"XLA_FLAGS has no --xla_gpu_cuda_data_dir: {flags!r}")
    single, double, bare = values[-1]
    return os.path.join(single or re.sub(r"\\(.)", r"\1", double) or bare, *parts)


def ptxas() -> Facts:
    path = xla_file("bin", "ptxas.exe" if sys.platform == "win32" else "ptxas")
    banner = subprocess.check_output([path, "--version"]).decode("ascii", "replace")
    version = re.search(r"V(\d+(?:\.\d+)+)", banner)
    if not version:
        raise ValueError(f"{path} gives no version: {banner!r}")
    return {"path": portable(path), "version": version.group(1)}


def libdevice() -> Facts:
    path = xla_file("nvvm", "libdevice", "libdevice.10.bc")
    with open(path, "rb") as file:
        if file.read(4) not in (b"BC\xc0\xde", b"\xde\xc0\x17\x0b"):
            raise ValueError(f"{path} isn't LLVM bitcode")
    return {"path": portable(path)}
