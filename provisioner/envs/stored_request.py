"""Prepares a request for an env's record, which outlasts the command and which other accounts may read."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from provisioner.model import Origin, Request
from provisioner.packages.pypi.sources import without_login
from provisioner.system.folders import envs_folder
from provisioner.system.redact import without_credentials


def for_the_record(request: Request, prefix: Path) -> Request:
    """The request without logins and the options of that one run, and with paths that hold from any folder."""
    origin = request.origin
    named = (origin.name or origin.prefix) is not None
    place = Origin(name=prefix.name) if prefix.parent == envs_folder().resolve() else Origin(prefix=str(prefix))
    kept = place if named else Origin()
    if origin.spec and os.path.exists(origin.spec):
        added = tuple(
            (option, _storable_channel(value) if option == "--channel" else value) for option, value in origin.added
        )
        kept = replace(
            kept,
            spec=os.path.abspath(origin.spec),
            env=origin.env,
            stated=origin.stated,
            added=added,
            listed=origin.listed,
            given=origin.given,
        )
    settings = tuple((name, " ".join(map(without_credentials, value.split()))) for name, value in request.pip_settings)
    return replace(
        request,
        channels=tuple(map(_storable_channel, request.channels)),
        pip_settings=settings,
        sources=tuple(map(without_login, request.sources)),
        changes=tuple(replace(each, asked=without_credentials(each.asked)) for each in request.changes),
        origin=kept,
    )


def _storable_channel(channel: str) -> str:
    return os.path.abspath(channel) if channel.startswith(".") else without_credentials(channel)
