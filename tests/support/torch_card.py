"""Shows the simulated card to a real PyTorch.

CUDA's runtime doesn't start on the simulated driver, so a small library answers the calls that look for cards.
"""

import functools
import subprocess
import tempfile
from pathlib import Path

from tests.support import environment_on

_RUNTIME = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int cudaGetDeviceCount(int *count) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    *count = !(visible && visible[0] == '-');
    return *count ? 0 : 100;
}
int cudaGetDevice(int *device) { *device = 0; return 0; }
int cudaGetLastError(void) { return 0; }
int cudaGetDeviceProperties(char *properties, int device) {
    memset(properties, 0, 640);  /* it starts with the name, and has the capability at 360 from CUDA 11 to 13 */
    sscanf(getenv("SIMGPU_GPUS"), "%255[^|]|%d.%d", properties, (int *)(properties + 360), (int *)(properties + 364));
    return 0;
}
int cudaGetDeviceProperties_v2(char *properties, int device) { return cudaGetDeviceProperties(properties, device); }
"""


@functools.cache
def _library():
    file = Path(tempfile.mkdtemp(prefix="torch-card-"), "runtime.so")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", file, "-xc", "-"], input=_RUNTIME, text=True, check=True)
    return file


def shown_to_torch(machine, driver=None, cuda=None):
    """The variables for a simulated machine with one card, and with another driver if one is given."""
    other = {"SIMGPU_DRIVER": driver, "SIMGPU_CUDA": cuda} if driver else {}
    variables = environment_on(machine, {"LD_PRELOAD": _library()}) | other
    return {key: value for key, value in variables.items() if key.startswith(("SIMGPU_", "LD_", "PATH"))}
