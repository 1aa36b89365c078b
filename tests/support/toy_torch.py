"""A small stand-in for PyTorch, which describes its build as the real one does."""

from tests.support.doctor import distribution
from tests.support.toy_env import SITE, plain_venv, put

RECENT, OLDER = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120", "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90"
CU130, CU126, CPU = ("2.11.0+cu130", "13.0", RECENT), ("2.7.1+cu126", "12.6", OLDER), ("2.13.0+cpu", None, "")
_SOURCE = """from types import SimpleNamespace as Names
from torch import version
__version__ = version.__version__
_C = Names(_cuda_getArchFlags=lambda: {targets!r})
cuda = Names(is_available=lambda: bool(version.cuda and {gpus}), device_count=lambda: {gpus})
{more}
"""


def add_torch(prefix, version, cuda, targets, *, listed=None, gpus=1, more=""):
    """Put it in an env, which is made if need be. Its metadata has no local tag, as PyPI's, unless `listed` has."""
    site = (prefix if prefix.exists() else plain_venv(prefix)) / SITE
    put(site / "torch/__init__.py", _SOURCE.format(targets=targets, gpus=gpus, more=more))
    put(site / "torch/version.py", f"__version__ = {version!r}\ncuda: 'Optional[str]' = {cuda!r}\nhip = None\n")
    distribution(site, "torch", listed or version.partition("+")[0])
    return prefix
