"""The rows of envspecs/nvidia/libraries.yaml, the one list of NVIDIA's libraries."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from provisioner.catalog.fields import Version


@dataclass(frozen=True)
class VersionCall:
    """How probes/verify_libraries.py asks a library for its version."""

    function: str
    gives: Literal["property", "returned-number", "runtime-number", "major-and-minor"]


@dataclass(frozen=True)
class CudaLibrary:
    name: str
    # The version in its file's name, by CUDA's version or else its major version. Every GPU env must have such a file.
    suffixes: Mapping[Version, Version] = field(default_factory=dict)
    # Whether the hook loads it before TensorFlow; `with-parts` also loads the files whose names start with its own.
    preload: Literal["no", "alone", "with-parts"] = "no"
    version: VersionCall | None = None
    # By its major version, the files that it opens at first use, each with any function that checks its version.
    parts: Mapping[Version, Mapping[str, str]] = field(default_factory=dict)
    # The libraries that TensorFlow opens along with it, each with the first suffix for which it does.
    companions: Mapping[str, int] = field(default_factory=dict)
