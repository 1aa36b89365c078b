# Written by gpuenv (format 1), which overwrites a copy in an env. Runs on Python 3.6 and later, and imports no gpuenv.
"""Finds ASCII paths on Windows, where TensorFlow reads a path in the ANSI code page and then decodes it as UTF-8.

A folder's short name serves if the disk keeps one. Otherwise a folder is made where every account may make one. There
another account could have taken the name first, to plant a program, so a folder counts only if its owner is trusted.
"""

import ctypes
import filecmp
import os
import shutil
import stat
import sys
import zlib
from typing import Any, Iterator, Optional

_ADMINISTRATORS, _SYSTEM, _USERS = "S-1-5-32-544", "S-1-5-18", "S-1-5-32-545"
_NAMES_TRIED = 10


def is_ascii(text: str) -> bool:
    return all(ord(letter) < 128 for letter in text)


def spelling(folder: str) -> Optional[str]:
    """An ASCII path to the folder or to its copy, if there is one yet. Nothing is changed."""
    return shortened(folder) or copy_of(folder)


def provide(folder: str) -> Optional[str]:
    """An ASCII path to the folder, or else to an up-to-date copy that all accounts may read."""
    short = shortened(folder)
    if short:
        return short
    copy = copy_of(folder) or _make(_places("cuda", folder), readers=_USERS)
    if copy:
        for parent, _, names in os.walk(folder):
            for name in names:
                source = os.path.join(parent, name)
                target = os.path.join(copy, os.path.relpath(source, folder))
                if not (os.path.isfile(target) and filecmp.cmp(source, target)):
                    os.makedirs(os.path.dirname(target), exist_ok=True)
                    shutil.copy2(source, target)
    return copy


def copy_of(folder: str) -> Optional[str]:
    """The copy that `provide` made. Whoever owns the original could change that, and so may own the copy."""
    return _find(_places("cuda", folder), _owner(folder))


def temporary_folder(usual: str) -> Optional[str]:
    """An ASCII path to the usual folder for temporary files, or else to one that only this account can read."""
    account = _account()
    return shortened(usual) or _find(_places("temp", account)) or _make(_places("temp", account))


def shortened(folder: str) -> Optional[str]:
    """The path with short names as far as its last letter outside ASCII. What lies below needn't exist."""
    head = folder
    while is_ascii(os.path.basename(head)) and os.path.dirname(head) != head:
        head = os.path.dirname(head)
    short = short_name(head) + folder[len(head) :]
    return short if is_ascii(short) else None


def short_name(path: str) -> str:
    """The 8.3 name, or the path itself on a disk that keeps none."""
    buffer = ctypes.create_unicode_buffer(32768)
    return buffer.value if _library("kernel32").GetShortPathNameW(path, buffer, len(buffer)) else path


def _places(purpose: str, key: str) -> Iterator[str]:
    name = "gpuenv-{}-{:08x}".format(purpose, zlib.crc32(os.path.normcase(key).encode("utf-8", "surrogatepass")))
    for parent in (os.environ.get("PROGRAMDATA"), os.environ.get("PUBLIC")):
        if parent and is_ascii(parent):
            yield from (os.path.join(parent, f"{name}-{number}") for number in range(_NAMES_TRIED))


def _find(places: Iterator[str], also_trusted: Optional[str] = None) -> Optional[str]:
    trusted = {_account(), _ADMINISTRATORS, _SYSTEM, also_trusted} - {None}
    return next((place for place in places if _is_real_folder(place) and _owner(place) in trusted), None)


def _is_real_folder(path: str) -> bool:
    """Anyone can make a junction that leads to a folder with a trusted owner."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    linked = getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_REPARSE_POINT
    return stat.S_ISDIR(status.st_mode) and not linked


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("size", ctypes.c_uint32), ("descriptor", ctypes.c_void_p), ("inherited", ctypes.c_int))


def _make(places: Iterator[str], readers: Optional[str] = None) -> Optional[str]:
    """Make the first folder that can be made. It never has its parent's rights, which let all accounts add files."""
    rights = "D:P" + "".join(f"(A;OICI;FA;;;{each})" for each in (_account(), _ADMINISTRATORS, _SYSTEM))
    rights += f"(A;OICI;FRFX;;;{readers})" if readers else ""
    descriptor, kernel32 = ctypes.c_void_p(), _library("kernel32")
    convert = _library("advapi32").ConvertStringSecurityDescriptorToSecurityDescriptorW
    if not convert(rights, 1, ctypes.byref(descriptor), None):
        return None
    attributes = _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)
    made = next((place for place in places if kernel32.CreateDirectoryW(place, ctypes.byref(attributes))), None)
    kernel32.LocalFree(descriptor)
    return made


def _account() -> str:
    """The SID of this process's account."""
    advapi32, token, user = _library("advapi32"), ctypes.c_void_p(), (ctypes.c_void_p * 32)()
    this_process, query, token_user = ctypes.c_void_p(-1), 8, 1
    advapi32.OpenProcessToken(this_process, query, ctypes.byref(token))
    known = advapi32.GetTokenInformation(token, token_user, user, ctypes.sizeof(user), ctypes.byref(ctypes.c_uint32()))
    _library("kernel32").CloseHandle(token)
    if not known:
        raise OSError("Windows doesn't say whose account this is")
    return _as_text(ctypes.c_void_p(user[0]))


def _owner(path: str) -> Optional[str]:
    """The SID of a folder's owner."""
    owner, descriptor, a_file, its_owner = ctypes.c_void_p(), ctypes.c_void_p(), 1, 1
    ask = _library("advapi32").GetNamedSecurityInfoW
    if ask(path, a_file, its_owner, ctypes.byref(owner), None, None, None, ctypes.byref(descriptor)):
        return None
    text = _as_text(owner) if owner else None
    _library("kernel32").LocalFree(descriptor)
    return text


def _as_text(sid: ctypes.c_void_p) -> str:
    buffer = ctypes.c_wchar_p()
    _library("advapi32").ConvertSidToStringSidW(sid, ctypes.byref(buffer))
    text = str(buffer.value)
    _library("kernel32").LocalFree(buffer)
    return text


def _library(name: str) -> Any:
    if sys.platform == "win32":
        return ctypes.WinDLL(name)
    raise OSError(f"Only Windows has {name}")
