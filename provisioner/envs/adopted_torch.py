"""Works out which build of PyTorch an env that gpuenv didn't make holds, without importing it."""

from __future__ import annotations

import posixpath
import re
from dataclasses import replace

from provisioner.activation.scan import contents_of
from provisioner.catalog.schema import Catalog, library_file
from provisioner.frameworks import TORCH
from provisioner.model import CPU_VARIANT, LINUX, USUAL_VARIANT, Env, Stack
from provisioner.packages.importable import CONDA_BUILD, ImportablePackages, InstalledTorch
from provisioner.versions import minor_of, numbers

_UNKNOWN_BUILD = "unknown"  # like conda's, it has no row in the catalogue, so no row refuses a card for it


def with_torch(stack: Stack, torch: InstalledTorch, installed: ImportablePackages, catalog: Catalog) -> Stack:
    return replace(stack, torch=torch.version, torch_variant=_variant(torch, installed, stack.platform, catalog))


def for_torch_alone(env: Env, torch: InstalledTorch, installed: ImportablePackages, catalog: Catalog) -> Env:
    """Give the env's stack its PyTorch, with the CUDA that it was built for and the libraries that came with it."""
    stack = replace(with_torch(env.stack, torch, installed, catalog), cuda=None, cudnn=None)
    if not torch.cuda:
        return replace(env, stack=stack)
    major, build = numbers(torch.cuda)[0], catalog.build_of(stack, TORCH)
    by_conda = stack.torch_variant == CONDA_BUILD
    cudnn = installed.conda.get("cudnn") if by_conda else installed.pip.get(f"nvidia-cudnn-cu{major}")
    stack = replace(stack, cuda=minor_of(torch.cuda), cudnn=cudnn or (build.built_cudnn if build else None))
    held = {posixpath.basename(library.path) for library in contents_of(replace(env, stack=stack)).libraries}
    suffixes = {"cublas": str(major), "cudnn": (stack.cudnn or "").partition(".")[0]}
    wanted = (library_file(name, suffix, stack.platform) for name, suffix in suffixes.items())
    return replace(env, stack=replace(stack, libraries=tuple(each for each in wanted if each.file in held)))


def shares_cuda(torch: InstalledTorch, built_cuda: str, installed: ImportablePackages) -> bool:
    """Whether PyTorch uses the same libraries as a TensorFlow for this CUDA. The hook loads one set for both."""
    same_source = _from_conda(torch, installed) == ("cudnn" in installed.conda)
    return same_source and numbers(torch.cuda or "0")[0] == numbers(built_cuda)[0]


def _from_conda(torch: InstalledTorch, installed: ImportablePackages) -> bool:
    return "pytorch" in installed.conda and not torch.local  # pip may have put a wheel over it


def _variant(torch: InstalledTorch, installed: ImportablePackages, platform: str, catalog: Catalog) -> str:
    """PyPI's wheel has a tag such as +cu130 in its code, as those of PyTorch's index do, but none in its metadata."""
    if _from_conda(torch, installed):
        return CONDA_BUILD
    usual = catalog.of(TORCH).releases.get(minor_of(torch.version))
    if not (usual and torch.version in usual.patches and re.fullmatch(rf"cu\d+|{CPU_VARIANT}", torch.local)):
        return _UNKNOWN_BUILD
    if "+" in installed.pip.get(TORCH.name, ""):
        return torch.local
    return USUAL_VARIANT if torch.cuda == (usual.built_cuda if platform == LINUX else "") else _UNKNOWN_BUILD
