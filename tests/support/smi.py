"""Sample output of nvidia-smi."""

from tests.support import CASES

SMI = CASES / "smi"
TWO_CARDS = (SMI / "204.log").read_text()


QUERY = """==============NVSMI LOG==============
Driver Version                            : 536.23
Attached GPUs                             : 1
GPU 00000000:01:00.0
    Product Name                          : Tesla T4
    Driver Model
        Current                           : TCC
    FB Memory Usage
        Total                             : 15360 MiB
    BAR1 Memory Usage
        Total                             : 256 MiB
"""
