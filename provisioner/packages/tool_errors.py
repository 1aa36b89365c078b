"""Names the cause when conda or uv fails, from what it printed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from provisioner.errors import CERTIFICATE_HINT, DISK_HINT, NETWORK_HINT, GpuenvError
from provisioner.packages.unsolvable import Tool, Unsolvable, mentioned
from provisioner.system.redact import without_credentials

_OTHER_FILE_HINT = "Run the same command again. If it persists, the mirror serves a different file: tell its admin."

_CAUSES = (
    (r"no space left|not enough space|disk quota|os error 112", "disk-full", "the disk is full", DISK_HINT),
    (
        r"certificate[ _](verif|problem)|peer certificate|self.signed certificate|unknownissuer|sslerror",
        "untrusted-certificate",
        "the server's certificate isn't trusted",
        CERTIFICATE_HINT,
    ),
    (
        r"(hash|checksum|sha256)\W{0,3}(mismatch|doesn't match|does not match)|checksummismatch|bad crc|invalid zip",
        "wrong-hash",
        "a file isn't the one that was expected",
        _OTHER_FILE_HINT,
    ),
    (
        r"\b40[137] (unauthorized|forbidden|proxy)|(http|response:?|status:?) 40[137]\b",
        "access-denied",
        "the server refused access",
        "Check the user name and token for that channel or index.",
    ),
    (
        r"fatal: (authentication failed|could not read (username|password))|permission denied \(publickey",
        "access-denied",
        "the git server refused access",
        "Check the address. Keep a private repository's login in git's credential helper, your .netrc or an SSH key.",
    ),
    (r"(?:http|status:|error \() ?(429|5\d\d)\b", "network", "the server answered {}", NETWORK_HINT),
    (r"timed out|timeout was reached|network timeout", "network", "the connection stalled", NETWORK_HINT),
    (
        r"connection (closed|reset|aborted|broken)|end of file before|incompleteread|partial file|returned nothing",
        "network",
        "the connection dropped",
        NETWORK_HINT,
    ),
    (
        r"(?:http|status:|error \() ?(404|410)\b",
        "not-found",
        "the server doesn't have a file (it answered {})",
        "Check the address of the channel or index, and that the mirror is complete.",
    ),
    (
        r"download error \(23\)[^\n]*repodata",
        "network",
        "the server's answer isn't a channel's index",
        "Open the channel's address in a browser: a proxy or a login page may be answering in its place.",
    ),
    (
        r"could(n't| not) (resolve host|connect)|failed to (connect|fetch|download)|connection (failed|refused)"
        r"|dns error|condahttperror|download error|not loaded|unavailableinvalidchannel|transfer finalized",
        "network",
        "a server couldn't be reached",
        NETWORK_HINT,
    ),
    (
        r"permission denied|read-only file system|access is denied",
        "not-writable",
        "a folder isn't writable",
        "Choose a folder that you may write to, with --prefix or GPUENV_HOME.",
    ),
    (  # after the network's faults, which also leave a file that can't be read
        r"failed to read from zip|invalid package format|failed to (extract archive|unzip)",
        "wrong-hash",
        "a file isn't the one that was expected",
        _OTHER_FILE_HINT,
    ),
    (
        r"because (?:only |there is no version of )?tensorflow(?:-[cg]pu)?(?:[<=>]\S*)? "
        r"(?:was not found|is available|and you require)",
        "unsolvable",
        "the package index doesn't offer this TensorFlow",
        "Check that the version exists, and that pip's index is the right one and isn't a login page.",
    ),
    (
        r"no solution found|solver_problems|could not solve|unsatisfiable|packagesnotfound|does not exist \(perhaps"
        r"|nothing provides|not available from current channels",
        "unsolvable",
        "the packages don't fit together, or one doesn't exist",
        "Check the added packages' names, and loosen or leave out their versions.",
    ),
)


def unread_indexes(stderr: str) -> list[str]:
    """The warnings about channel indexes that mamba couldn't read.

    mamba only warns when it can't read a channel's index, and then solves without it.
    """
    return re.findall(r"Failed to load subdir: (.*\[\S+/repodata\.json\].*)", stderr)


def tool_failure(doing: str, output: str, shown: Sequence[str], log: str) -> GpuenvError:
    """Make the error for a tool that failed, with the cause that its `output` shows.

    `doing` is a phrase such as "choose the conda packages"; `shown` are the lines worth quoting.
    """
    code, cause, hint = "tool-failed", "", "Run the same command again."
    for pattern, *known in _CAUSES:
        if found := re.search(pattern, output, re.IGNORECASE):
            code, cause, hint = known
            cause = cause.format(*found.groups())
            break
    message = f"Couldn't {doing}{cause and ': '}{cause}.\n" + "\n".join(
        f"  {without_credentials(line)[:400]}" for line in shown
    )
    return GpuenvError(code, without_credentials(message).rstrip(), f"{hint}\nThe full log is {log}")


def as_unsolvable(error: GpuenvError, tool: Tool, explanation: str, asked: Iterable[str]) -> GpuenvError:
    """A solver's error, as an Unsolvable with the packages in its `explanation` if it is one of that kind."""
    if error.code != "unsolvable":
        return error
    return Unsolvable(error.message, error.hint, tool, mentioned(explanation, asked))
