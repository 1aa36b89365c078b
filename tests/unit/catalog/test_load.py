"""A wrong row of the catalogue is reported by file and row, and the cache never hides a change."""

import json
import os
import shutil
from unittest import mock

import pytest

from provisioner.catalog import load, validate
from provisioner.errors import GpuenvError
from provisioner.system.folders import cache_folder
from tests.support.choosing import copied_catalogue, forget_catalogue

LOADERS = {
    load.BUILDS: load.load_catalog,
    "nvidia/cuda.yaml": load.load_catalog,
    "hosts/profiles.yaml": load.load_catalog,
    "nvidia/libraries.yaml": load.load_libraries,
    "nvidia/gpus.yaml": load.load_card_names,
    "hosts/knime.yaml": load.load_knime_nodes,
    "causes.yaml": load.load_causes,
    "messages/cudnn.yaml": load.load_causes,
    "messages/xla.yaml": load.load_causes,
}


@pytest.fixture
def envspecs(tmp_path):
    with copied_catalogue(tmp_path / "envspecs") as folder:
        yield folder


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), encoding="utf-8")
    forget_catalogue()


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        (load.BUILDS, "download_mb: 390", "downlaod_mb: 390", "row 2.3 pypi, `downlaod_mb`: there is no such key"),
        (load.BUILDS, "download_mb: 390", "download_mb: much", "row 2.3 pypi, `download_mb`: it should be a valid int"),
        (load.BUILDS, "cuda: [10.1]", "cuda: 10.1", "row 2.1 pypi, `cuda`: it should be a list"),
        (load.BUILDS, "ptx: [7.0]", "ptx: [sm_70]", "row 2.3 pypi, `kernels.ptx.0`: 'sm_70' should be a capability"),
        (load.BUILDS, "ptx: [7.0]", "pxt: [7.0]", "row 2.3 pypi, `kernels.pxt`: there is no such key"),
        (load.BUILDS, "{sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [7.0], isa: 6.4}", "{}", "sass`: it is missing"),
        (load.BUILDS, "gpu=={version}", "gpu=={patch}", "row 1.13 pypi, `pip.0`: 'tensorflow-gpu=={patch}' should"),
        (load.BUILDS, "cuda: [10.1]", "cuda: [10.2]", "row 2.1 pypi: CUDA 10.2 doesn't have the library names"),
        (load.BUILDS, "cuda: [10.1]", "cuda: [10.7]", "row 2.1 pypi: cuda.yaml has no CUDA 10.7"),
        (load.BUILDS, "python: 3.8", "python: 3.12", "row 2.2 pypi: every patch needs a Python"),
        (load.BUILDS, "release: 1.14", "release: 1.13", "row 1.13 pypi: an earlier row has the same release"),
        (load.BUILDS, "glibc: 2.23", "glibc: 2.23\n    caveat: Slow.", "row 1.13 pypi: a pypi row"),
        (load.BUILDS, "glibc: 2.23", "glibc: 2.23\n    glibc: 2.12", ': found duplicate key "glibc"'),
        ("nvidia/cuda.yaml", "windows: [", "window: [", "cuDNN 8.9.7, `window`: there is no such key"),
        ("nvidia/cuda.yaml", "  12.9:", "  14.0:", "CUDA 14.0: the row cudart of libraries.yaml has no suffix"),
        ("nvidia/cuda.yaml", ", win-64: 441.22", "", "CUDA 10.2: it needs a driver for linux-64 and win-64"),
        ("hosts/profiles.yaml", "caveat: it", "caveats: it", "row knime-tf2, `when.2.caveats`: there is no such key"),
        ("nvidia/libraries.yaml", "preload: alone", "preload: yes", "row cudart, `preload`: it should be 'no'"),
        ("nvidia/gpus.yaml", "Tesla: [K80]", "Tesla: K80", "`cards.3.7.Tesla`: it should be a list"),
        ("hosts/knime.yaml", "  knime-script:", "  knime-r:", "row knime-r: hosts/profiles.yaml has no profile"),
        ("causes.yaml", "create: yes", "create: maybe", ", `create`: it should be a valid boolean"),
        ("causes.yaml", "format: 1", "format: 2", "`format`: it should be '1'"),
        ("causes.yaml", "format: 1", "format: [1", "line "),
        ("messages/cudnn.yaml", "unable to load any", "Unable to load any", ": a form has a capital letter"),
        ("messages/cudnn.yaml", "        Unable to load any", "      unable to load all", ": a form has no example"),
        ("messages/xla.yaml", "[libdevice-missing]", "[libdevice-lost]", ": causes.yaml has no cause libdevice-lost"),
        ("messages/xla.yaml", "  out-of-memory:", "  out-of-memory:\n    weak: yes", ": another file describes this"),
    ],
)
def test_a_wrong_row_is_named(envspecs, file, old, new, said):
    edit(envspecs / file, old, new)
    with pytest.raises(GpuenvError) as caught:
        LOADERS[file]()
    assert caught.value.code == "bad-catalogue"
    assert f" at {file}, " in caught.value.message and said in caught.value.message


def test_a_missing_file_is_named(envspecs):
    (envspecs / "nvidia/gpus.yaml").unlink()
    with pytest.raises(GpuenvError, match=r"gpus\.yaml: it can't be read"):
        load.load_card_names()


@pytest.mark.parametrize("loader", dict.fromkeys(LOADERS.values()))
def test_the_cache_gives_the_rows_as_they_were_read(envspecs, loader):
    name = loader.__name__.replace("load", "read")
    real, read = getattr(validate, name), []
    with mock.patch.object(validate, name, lambda *files: read.append(real(*files)) or read[-1]):
        loader()
        forget_catalogue()
        assert [repr(loader())] == [repr(each) for each in read]


def reads_again():
    forget_catalogue()
    with mock.patch.object(validate, "read_libraries", wraps=validate.read_libraries) as read:
        assert load.load_libraries()["cupti"].name == "cupti"
    return read.called


def test_the_cache_misses_when_the_data_or_the_schema_changes(envspecs, tmp_path, monkeypatch):
    code = {file.name: shutil.copy(file, tmp_path) for file in load._CODE}
    monkeypatch.setattr(load, "_CODE", [tmp_path / name for name in code])
    assert (reads_again(), reads_again()) == (True, False)
    edit(envspecs / "nvidia/libraries.yaml", "npp: {}", "npq: {}")
    assert (reads_again(), reads_again()) == (True, False)
    edit(tmp_path / "libraries.py", '] = "no"', '] = "alone"')
    assert (reads_again(), reads_again()) == (True, False)


@pytest.mark.parametrize("content", ["", "{", "[]", "{}", {"@": "Path"}, {"@": "CudaLibrary", "colour": "red"}])
def test_a_damaged_cache_is_made_again(envspecs, content):
    load.load_libraries()
    (file,) = (cache_folder() / "data").iterdir()
    file.write_text(content if isinstance(content, str) else json.dumps({file.stem: content}))
    assert (reads_again(), reads_again()) == (True, False)


@pytest.mark.skipif(os.name == "nt", reason="Windows gives no owner")
def test_a_cached_file_of_another_account_is_not_used(envspecs, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)  # so every file that the test writes is another's
    assert (reads_again(), reads_again()) == (True, True)


def test_a_cache_that_cannot_be_written_is_done_without(envspecs, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GPUENV_CACHE", str(tmp_path / "file"))
    assert (reads_again(), reads_again()) == (True, True)
