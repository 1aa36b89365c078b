"""Reads what conda and mamba print: their settings, their JSON and their logs."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from provisioner.packages.conda import rc_files
from provisioner.packages.conda.locate import kind_of, read_settings
from provisioner.packages.tool_errors import tool_failure
from provisioner.system import process
from provisioner.system.log import Log

_MASK = "<TOKEN>"  # what conda prints in place of one


def reported_settings(executable: Path, env: Mapping[str, str], log: Log) -> dict[str, Any]:
    """The tool's settings, with what its report hides or lacks filled in from the user's files."""
    kind = kind_of(executable)

    def ask(*words: str) -> process.Result:
        return process.run([executable, "config", *words, "--json"], env=env)  # unlogged: it may hold passwords

    result = ask("--show") if kind == "conda" else ask("list", "--all")
    config = json_in(result.stdout)
    if config.get("exception_name") in ("ChannelNotAllowed", "ChannelDenied"):  # one in `channels`, which may be unused
        result = ask("--show", "channel_alias", "default_channels", "pkgs_dirs", "always_softlink", "allow_softlinks")
        config = json_in(result.stdout) | read_settings(log, executable)
    if not result.ok or not config:
        raise tool_failure(f"read {kind}'s settings", result.stderr, result.tail(6), str(log.path))
    if kind != "conda":  # mamba knows only some of conda's settings, and its later reports hide passwords
        return config | read_settings(log, executable)
    if _MASK in str(config.get("channels")):
        config["channels"] = _unmasked(config["channels"], json_in(ask("--show-sources").stdout))
    return config


def json_in(text: str) -> dict[str, Any]:
    """The object in a tool's output, which a warning may precede."""
    start = re.search(r"^\{", text, re.MULTILINE)
    try:
        return dict(json.JSONDecoder().raw_decode(text, start.start())[0]) if start else {}
    except ValueError:
        return {}


def after_warnings(stderr: str) -> str:
    """The output from mamba's first error on.

    mamba warns of each kind of index that a channel doesn't have, which is no fault.
    """
    start = re.search(r"^(error|critical) +libmamba", stderr, re.MULTILINE)
    return stderr[start.start() :] if start else re.sub(r"(?m)^warning +libmamba.*\.zst\].*\n?", "", stderr)


def _unmasked(channels: Iterable[str], sources: Iterable[str]) -> list[str]:
    """conda's `channels` with the tokens that its report hides, from the files in `sources` and its variables."""
    texts = [os.environ.get("CONDA_CHANNELS", ""), os.environ.get("CONDA_CHANNEL", ""), *map(rc_files.text_of, sources)]
    lines = (line for text in texts for line in text.splitlines())
    written = os.path.expandvars("\n".join(re.sub(r"(^|\s)#.*", "", line) for line in lines))
    found = []
    for channel in channels:
        original = re.search(re.escape(channel).replace(_MASK, r"[\w-]+") + r"(?![\w./-])", written)
        found.append(original[0] if original else channel)
    return found
