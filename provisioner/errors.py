"""The one error type, and the exit statuses."""

from __future__ import annotations

import errno
from enum import IntEnum

from provisioner.model import Finding


class Exit(IntEnum):
    DONE = 0
    FAILED = 1  # something outside failed: network, disk, conda
    USAGE = 2  # bad usage or input
    REFUSED = 3  # this can't work on that machine
    FAULT = 4  # a check found a fault


class GpuenvError(Exception):
    """A failure put in the user's words: `message` is the cause and `hint` the next step."""

    def __init__(
        self, code: str, message: str, hint: str, status: Exit = Exit.FAILED, findings: tuple[Finding, ...] = ()
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.status = status
        self.findings = findings


def bad_input(code: str, message: str, hint: str) -> GpuenvError:
    """Make the error for bad usage or input, which exits with status 2."""
    return GpuenvError(code, message, hint, Exit.USAGE)


def file_error(error: OSError) -> GpuenvError:
    """Put the system's complaint about a file in the user's words."""
    where = f"{error.filename}: " if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return GpuenvError("disk-full", f"{where}The disk is full.", DISK_HINT)
    hint = "Check that path and its permissions, then try again."
    return GpuenvError("file-error", f"{where}{error.strerror or error}.", hint)


CERTIFICATE_HINT = (
    "If your network inspects traffic, ask for its certificate file and set SSL_CERT_FILE to it "
    "(or ssl_verify in .condarc)."
)
NETWORK_HINT = "Check the network and any proxy (HTTPS_PROXY), then run the same command again."
DISK_HINT = (
    "Free some space, as `gpuenv clean` may, or set GPUENV_HOME to a folder on another disk, "
    "then run the same command again."
)
