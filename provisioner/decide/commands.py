"""Writes a command for the user to paste."""

from __future__ import annotations

import re
import shlex

from provisioner.model import WINDOWS, Env


def shell_join(platform: str, *words: str) -> str:
    if platform != WINDOWS:
        return shlex.join(words)
    return " ".join(word if re.fullmatch(r"[\w.:\\/=-]+", word) else f'"{word}"' for word in words)


def rebuild(env: Env, fresh: bool = False) -> str:
    stack = env.stack
    what = f"--tf {stack.tensorflow}" if stack.tensorflow else f"--no-tf --cuda {stack.cuda}"
    options = what + ("" if stack.cuda else " --cpu") + "".join(f" --for {host}" for host in stack.profiles)
    if env.adopted:
        return f"gpuenv doesn't change an adopted env's packages. Build one that works: gpuenv create {options}"
    if env.source:
        return f"Install it again from {env.source}, with --replace."
    options += f" --python {stack.python}" if stack.python else ""
    options += " --force" if (stack.tensorflow or "").count(".") == 1 else ""  # a release that the catalogue lacks
    options += " --fresh" if fresh else ""
    command = f"gpuenv create --replace {options} --prefix {shell_join(env.stack.platform, env.prefix)}"
    return f"Rebuild it, adding any packages of your own: {command}"


def repair(env: Env) -> str:
    """For damage that `doctor` sees too. It keeps to the env's lock."""
    return f"To repair the env:  {shell_join(env.stack.platform, 'gpuenv', 'doctor', '--fix', env.prefix)}"
