"""No process outlives the one that gpuenv started."""

import contextlib

import psutil

from provisioner.system import process
from tests.support.running import alive, until


def test_what_a_child_leaves_running_ends_with_it():
    left = int(process.run(["sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!"]).stdout)
    with contextlib.suppress(psutil.NoSuchProcess):
        grandchild = psutil.Process(left)
        until(lambda: not alive([grandchild]), patience=30)
