"""The one file of each package that suits a stack, whichever Python and system gpuenv itself runs on."""

from types import SimpleNamespace

import pytest
import tomli_w

from provisioner.errors import GpuenvError
from provisioner.model import LINUX, WINDOWS
from provisioner.packages.pypi import pylock

WHEELS = [
    f"h5py-2.10+cpu-{tag}.whl"
    for tag in (
        "py3-none-any",
        "cp37-cp37m-manylinux1_x86_64",
        "cp37-abi3-win_amd64",
        "cp37-cp37m-manylinux_2_28_x86_64",
    )
]


def lock(names, python="3.7", hashes=(("sha256", "0a"),)):
    wheels = [{"url": f"https://lab.example/{name.replace('+', '%2B')}", "hashes": dict(hashes)} for name in names]
    packages = [{"name": "h5py", "version": "2.10+cpu", "wheels": wheels}] if names else []
    head = {"lock-version": "1.0", "created-by": "uv", "requires-python": f">={python}.99"}
    return tomli_w.dumps(head | ({"packages": packages} if packages else {}))


def stack(platform=LINUX, python="3.7", glibc="2.17"):
    return SimpleNamespace(platform=platform, python=python, glibc=glibc)


@pytest.mark.parametrize(
    ("target", "best"), [(stack(python="3.14"), 0), (stack(), 1), (stack(WINDOWS), 2), (stack(glibc="2.31"), 3)]
)
def test_the_closest_wheel_is_chosen(target, best):
    (package,) = (file.package for file in pylock.files(lock(WHEELS, target.python), target))
    assert (package.filename, package.version, package.sha256) == (WHEELS[best], "2.10+cpu", "0a")


def test_a_lock_may_be_empty():
    assert pylock.files(lock([]), stack()) == []


@pytest.mark.parametrize(
    ("text", "said"), [(lock(WHEELS[2:]), "has no file for Python 3.7"), (lock(WHEELS, hashes=()), "hash")]
)
def test_a_package_without_a_usable_file_is_an_error(text, said):
    with pytest.raises(GpuenvError, match=said):
        pylock.files(text, stack())
