"""Lists the CUDA and cuDNN that a request allows with one build."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.catalog.schema import Build, Catalog, Cudnn
from provisioner.decide.commands import without_version
from provisioner.decide.compatibility import Pairing, accepts_cudnn, brought_cudnn, can_replace, cudnn_like
from provisioner.decide.request import Request, matching, plain_version
from provisioner.errors import Exit, GpuenvError
from provisioner.model import Finding, Fix


def list_pairings(
    release: str, build: Build, request: Request, catalog: Catalog, platform: str
) -> Iterator[tuple[Pairing, tuple[Finding, ...]]]:
    """Yield the CUDA and cuDNN to try with a build, best first, each with what is wrong about it."""
    serves = release if build.stands_in else None
    if request.cpu:
        yield Pairing(build, None, None, serves=serves), ()
        return
    if build.brings_cuda:
        yield _with_own_cuda(build, request, catalog, platform)
        return
    built = catalog.cuda[build.built_cuda]
    if request.cuda is None:
        toolkits = [catalog.cuda[version] for version in build.cuda]
    else:
        asked = [catalog.cuda[version] for version in matching(request.cuda, catalog.cuda, "CUDA")]
        fitting = [cuda for cuda in asked if can_replace(cuda, built)]
        toolkits = [cuda for cuda in fitting if cuda.version in build.cuda] or fitting or asked[-1:]

    def mismatch(part: str, asked: str, needs: str, instead: str) -> Finding:
        pinned = replace(request, tensorflow=release, compat=request.compat or build.stands_in)
        return _mismatch(part, build, asked, needs, without_version(pinned, part, instead, platform))

    def wrong_cuda() -> Finding:
        names = " or ".join(cuda.version for cuda in catalog.cuda.values() if can_replace(cuda, built))
        return mismatch("cuda", f"CUDA {request.cuda}", f"CUDA {names}", build.cuda[0])

    def wrong_cudnn() -> Finding:
        needs = f"cuDNN {build.built_cudnn} or a later {build.built_cudnn.partition('.')[0]}.x"
        return mismatch("cudnn", f"cuDNN {request.cudnn}", needs, "latest")

    allowed = allowed_cudnns(request.cudnn, catalog) if toolkits else []
    if not allowed:
        wrong = wrong_cudnn() if toolkits else wrong_cuda()
        raise GpuenvError(wrong.code, wrong.message, wrong.fix, Exit.REFUSED, (wrong,))
    for cuda in toolkits:
        suited = [cudnn for cudnn in allowed if cudnn.suits(cuda)]
        good = [cudnn for cudnn in suited if accepts_cudnn(build, cudnn.version)]
        mismatches = (wrong_cuda(),) if not can_replace(cuda, built) else () if good else (wrong_cudnn(),)
        for cudnn in good or (suited or allowed)[:1]:
            yield Pairing(build, cuda, cudnn, serves=serves), mismatches


def _with_own_cuda(
    build: Build, request: Request, catalog: Catalog, platform: str
) -> tuple[Pairing, tuple[Finding, ...]]:
    """Pair a build with the CUDA and cuDNN that it brings, and say which of them the request rules out."""
    cuda = catalog.every_cuda[build.built_cuda]
    brought = (("cuda", "CUDA", request.cuda, cuda.version), ("cudnn", "cuDNN", request.cudnn, build.built_cudnn))
    pinned = request.with_version(build.release)
    return Pairing(build, cuda, brought_cudnn(build, cuda)), tuple(
        _mismatch(part, build, f"{title} {asked}", f"{title} {has}", without_version(pinned, part, has, platform))
        for part, title, asked, has in brought
        if not matching(asked, [has], title)
    )


def allowed_cudnns(text: str | None, catalog: Catalog) -> list[Cudnn]:
    """List the cuDNNs that `text` allows. A plain version may be one that the catalogue doesn't list."""
    listed = [catalog.cudnn[version] for version in matching(text, catalog.cudnn, "cuDNN")]
    plain = plain_version(text or "")
    if not listed and plain and (like := cudnn_like(plain, catalog)):
        return [replace(like, version=plain)]
    return listed


def _mismatch(part: str, build: Build, asked: str, needs: str, fix: Fix) -> Finding:
    return Finding(
        f"{part}-version-mismatch",
        "error",
        f"{build.title} can't be paired with {asked}.\ngpuenv can build it with {needs}.",
        fixes=(fix,),
    )
