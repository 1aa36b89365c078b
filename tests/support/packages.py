"""An env of this Python with a stand-in TensorFlow, into which tests put small packages as pip or conda would."""

import json
import sys
from dataclasses import replace
from pathlib import Path

from provisioner.activation import env_files
from provisioner.model import LINUX, Env, Machine, Stack
from provisioner.operations.verify import verify
from tests.support.toy_env import PYTHON, SITE, put


class PackageEnv:
    def __init__(self, prefix):
        self.prefix, self.site = prefix, prefix / SITE
        self.env = Env(str(prefix), Stack(LINUX, "2.10.1", PYTHON, None, None), Machine(LINUX))
        put(self.site / "tensorflow/__init__.py", '__version__ = "2.10.1"')
        put(self.site / "sitecustomize.py", f"import site; site.addsitedir({str(self.site)!r})")
        start = f'PYTHONPATH="{self.site}" exec "{Path(sys.executable).resolve()}" -s "$@"'
        put(env_files.launcher(self.env), f"#!/bin/sh\n{start}\n", 0o755)

    def pip(self, name, files, version="1.2.3", asked=True, **info):
        """`files` is the text of the package's __init__.py, or texts by path. `info` names files in its .dist-info."""
        module = name.replace("-", "_")
        files = {f"{module}/__init__.py": files} if isinstance(files, str) else dict(files)
        folder = f"{module}-{version}.dist-info"
        for stem, text in info.items():
            files[f"{folder}/{stem}.{'txt' if isinstance(text, str) else 'json'}"] = (
                text if isinstance(text, str) else json.dumps(text)
            )
        for path, text in files.items():
            put(self.site / path, text)
        put(self.site / folder / "RECORD", "".join(f"{path},,\n" for path in files))
        if asked:
            self.change(pip=(*self.env.stack.pip, name))

    def conda(self, name, files, depends=(), asked=True):
        paths = [str(put(self.site / path, text).relative_to(self.prefix)) for path, text in files.items()]
        record = {"name": name, "version": "2.5", "build": "0", "depends": depends, "files": paths}
        put(self.prefix / f"conda-meta/{name}-2.5-0.json", json.dumps(record))
        if asked:
            self.change(conda=(*self.env.stack.conda, name))

    def change(self, **fields):
        self.env = replace(self.env, stack=replace(self.env.stack, **fields))

    def verify(self, **options):
        return verify(self.env, "libraries", Machine(LINUX), **options)


def failed(result):
    return [check.name for check in result.checks if not check.passed]


def commands(finding):
    """Each fix's command, without `gpuenv` and the env."""
    return [" ".join((fix.argv[1], *fix.argv[3:])) for fix in finding.fixes if fix.argv]
