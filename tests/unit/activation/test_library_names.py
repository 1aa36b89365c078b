import random
import struct

import pytest

from provisioner.activation import library_names as module
from provisioner.activation.library_names import library_names


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GPUENV_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def elf(soname, *needs):
    """The smallest 64-bit library: a header, two segments, the dynamic tags and their strings."""
    strings, tags = b"\0", b""
    for tag, name in ((14, soname), *((1, need) for need in needs)):
        tags += struct.pack("<qQ", tag, len(strings))
        strings += name.encode() + b"\0"
    start = 64 + 2 * 56
    tags += struct.pack("<qQqQ", 5, start + len(tags) + 32, 0, 0)
    size = start + len(tags) + len(strings)
    header = b"\x7fELF\x02\x01\x01" + struct.pack("<9xHHIQQQIHHHHHH", 3, 62, 1, 0, 64, 0, 0, 64, 56, 2, 64, 0, 0)
    load = struct.pack("<IIQQQQQQ", 1, 4, 0, 0, 0, size, size, 8)
    dynamic = struct.pack("<IIQQQQQQ", 2, 4, start, start, start, len(tags), len(tags), 8)
    return header + load + dynamic + tags + strings


def test_a_library_is_read_once_until_it_changes(tmp_path, monkeypatch):
    library = tmp_path / "libcudnn.so"
    library.write_bytes(elf("libcudnn.so.8", "libz.so.1", "libc.so.6"))
    assert library_names(library) == ("libcudnn.so.8", ("libz.so.1", "libc.so.6"))
    with monkeypatch.context() as patch:
        patch.delattr(module, "_read")
        assert library_names(library) == ("libcudnn.so.8", ("libz.so.1", "libc.so.6"))
    library.write_bytes(elf("libcudnn.so.9"))
    assert library_names(library) == ("libcudnn.so.9", ())


def test_a_damaged_or_unusable_cache_changes_nothing(tmp_path, cache, monkeypatch):
    library = tmp_path / "libcudnn.so"
    library.write_bytes(elf("libcudnn.so.8"))
    library_names(library)
    (saved,) = cache.rglob("*.json")
    saved.write_bytes(b"")
    assert library_names(library).soname == "libcudnn.so.8"
    monkeypatch.setenv("GPUENV_CACHE", str(library))
    assert library_names(library).soname == "libcudnn.so.8"


@pytest.mark.parametrize(
    "content", [b"", b"INPUT(libcudnn.so.8)\n", elf("a")[:100], b"\x7fELF\x02\x01" + random.Random(0).randbytes(999)]
)
def test_what_is_no_library_has_no_names(tmp_path, content):
    (tmp_path / "libcudnn.so").write_bytes(content)
    assert library_names(tmp_path / "libcudnn.so") == ("", ())
