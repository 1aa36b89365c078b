"""Small locks, made without a solve."""

from provisioner.decide.request import Request
from provisioner.model import CondaPackage, Lock, LockedStack, PipPackage
from provisioner.operations.plan import plan
from tests.support.machines import machine


def locked(tf, **request):
    python = CondaPackage("python", "3.10", "0", "conda-forge", "linux-64", "python-3.10-0.conda", "1" * 64, 1)
    wheel = PipPackage("tensorflow", "2.10", "tensorflow-2.10-py3-none-any.whl", "0" * 64)
    return LockedStack(plan(Request(tf, **request), machine()).stack, (python,), (wheel,))


ROOM = Lock((locked("2.10"), locked("2.3"), locked("2.10", cpu=True)), "course", None, ("3.0",))
