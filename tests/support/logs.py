"""The sample logs and public reports, and short ways to have a text explained."""

import json
import re

from provisioner.operations.explain import explain_text
from provisioner.system.text import decode
from tests.support import CASES

EXPECTED = json.loads((CASES / "expected.json").read_text())
_PARTS = re.split(r"^=== (\S+) (.*)\n", (CASES / "reports.txt").read_text(encoding="utf-8"), flags=re.M)[1:]
REPORTS = list(zip(_PARTS[::3], _PARTS[1::3], _PARTS[2::3], strict=True))
# Reports that come out wrong. The text can't decide, or it shows a second fault that comes first.
WRONG = {
    "https://github.com/apapiu/guided-diffusion-keras/issues/8",
    "https://github.com/tensorflow/tensorflow/issues/34461",
    "https://github.com/tensorflow/tensorflow/issues/35064",
    "https://github.com/tensorflow/tensorflow/issues/44040",
    "https://github.com/tensorflow/tensorflow/issues/62412",
    "https://github.com/tensorflow/tensorflow/issues/40804",
    "https://github.com/tensorflow/models/issues/1064",
    "https://github.com/thtrieu/darkflow/issues/59",
    "https://github.com/NVIDIA/nvidia-docker/issues/92",
}
CREATED = "Created device /job:localhost/replica:0/task:0/device:GPU:0 with 6120 MB memory\n"


def sample(number):
    return decode((CASES / f"{number:03}.log").read_bytes())


def cause(text):
    return explain_text(text).cause or "none"


def from_bytes(content):
    return explain_text(decode(content))


def missing(*files):
    return "".join(f"Could not load dynamic library '{file}'; dlerror: {file} not found\n" for file in files)


SMI = "| NVIDIA-SMI 440.100  Driver Version: 440.100  CUDA Version: 10.2 |\n"
CASE_TEXTS = {
    **{case["file"]: sample(int(case["file"][:3])) for case in EXPECTED},
    **{f"{source} ({number})": text for number, (_, source, text) in enumerate(REPORTS)},
}
