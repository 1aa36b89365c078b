"""Runs commands as a real second account, which has no rights but those of the files' permissions."""

import os
import shlex
import stat
import subprocess
import sys
from pathlib import Path

from tests.support import TESTS, json_of, without_bug

ID = 65534


class SecondAccount:
    """`visible` are the test's folders that it may enter, as it may this Python and the source.

    Those can lie in a private folder. The account gets a mount namespace in which such a folder holds only them.
    """

    def __init__(self, home, *visible):
        self.home = home
        home.mkdir(exist_ok=True)
        os.chown(home, ID, ID)
        self._visible = [Path(each).resolve() for each in (sys.base_prefix, sys.prefix, TESTS.parent, *visible, home)]
        for folder in visible:
            folder.chmod(folder.stat().st_mode | 0o055)

    def run(self, *command, **variables):
        hidden = {folder: closed for folder in self._visible if (closed := _outermost_closed_above(folder))}
        script = [f"exec {3 + n}<{shlex.quote(str(folder))}" for n, folder in enumerate(hidden)]
        script += [f"mount -t tmpfs -o mode=755 none {shlex.quote(str(each))}" for each in set(hidden.values())]
        for n, folder in enumerate(map(shlex.quote, map(str, hidden))):
            script += [f"mkdir -p {folder}", f"mount --no-canonicalize --bind /proc/self/fd/{3 + n} {folder}"]
        script.append(f"cd {shlex.quote(str(self.home))}")
        script.append(f'exec setpriv --reuid={ID} --regid={ID} --clear-groups "$@"')
        words = ["unshare", "--mount", "bash", "-euc", "\n".join(script), "bash", *map(str, command)]
        own = {"HOME": self.home, "MAMBA_ROOT_PREFIX": self.home / ".mamba", "PYTHONPATH": "", **variables}
        environment = os.environ | {name: str(value) for name, value in own.items()}
        return subprocess.run(words, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    def answer(self, *arguments, status=0, **variables):
        done = self.run(sys.executable, "-m", "provisioner", *arguments, "--json", **variables)
        return json_of(without_bug(done), status)


def _outermost_closed_above(folder):
    return next((each for each in reversed(folder.parents) if not each.stat().st_mode & stat.S_IXOTH), None)
