"""The packages in a request narrow TensorFlow, and TensorFlow limits the packages that are tied to it."""

import random
from dataclasses import replace

import pytest
from packaging.specifiers import SpecifierSet

from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import later_choices
from provisioner.decide.reconcile import reconcile
from provisioner.decide.request import Request, overlap, package_name, unpinned
from provisioner.decide.version_limits import EnvironmentRequest, VersionLimit
from provisioner.envs import package_settings
from provisioner.errors import Exit, GpuenvError
from provisioner.model import Capability, Env, Origin, Source, faults
from provisioner.operations.plan import environment_text, plan
from provisioner.packages.constraints import TIED_HEADING, pip_constraints, tied_limits
from provisioner.versions import minor_of, numbers
from tests.support.choosing import refused
from tests.support.machines import machine

TURING, AMPERE = machine("7.5"), machine("8.6")
NEWEST = list(load_catalog().releases)[-1]


def stack_of(tensorflow=None, *pip, **more):
    return plan(Request(tensorflow, pip=pip, **more), TURING).stack


def project(tensorflow, *pip, python=None, on=TURING, frozen=False, **options):
    """Plan a project's file with these lines. Returns the plan and the codes of the notes."""
    fixed = Request(origin=Origin(spec="requirements.txt"), tensorflow=options.pop("tf", None), **options)
    stated = {"tensorflow": tensorflow, "python": python}
    limits = tuple(VersionLimit(part, (text,), f"{part}{text}") for part, text in stated.items() if text)
    asked = EnvironmentRequest(replace(fixed, pip=(*pip, *fixed.pip), project=True, frozen=frozen), limits, ())
    request, notes = reconcile(lambda python: asked, on, load_catalog(), fixed)
    return plan(request, on), [note.code for note in notes]


def changes(chosen):
    return {change.asked: change.got for change in chosen.changes}


def later(request, on=TURING):
    return [(each.stack.tensorflow, each.stack.python) for each in later_choices(request, on, load_catalog())]


def test_later_choices_try_other_pythons_before_other_releases():
    assert later(Request(">=2.15,<2.17")) == [
        *(("2.16.2", python) for python in ("3.10", "3.9", "3.12")),
        *(("2.15.1", python) for python in ("3.11", "3.10", "3.9")),
    ]


def test_later_choices_keep_to_the_request_and_the_card():
    assert later(Request("2.10.1", "3.9")) == []
    assert later(Request("<2.6", "3.8"), AMPERE) == [("2.4.4", "3.8")]
    assert {python for _, python in later(Request("2.18", profiles=("knime-script",)))} == {"3.10", "3.9"}
    assert {minor_of(release) for release, _ in later(Request(pip=("keras>=3",), python="3.9"))} == {
        f"2.{minor}" for minor in range(16, 20)
    }


@pytest.mark.parametrize(
    ("spec", "release"),
    [
        ("keras==2.3.1", "2.1"),
        ("Keras==2.2.4", "1.15"),
        ("keras==2.4.3", "2.4"),
        ("keras==2.9.0", "2.9"),
        ("keras<3", "2.15"),
        ("tensorflow_addons", "2.15"),
        ("tensorflow-addons==0.17.1", "2.9"),
        ("tensorflow-probability==0.8.0", "2.0"),
        ("tensorflow-probability<0.17", "2.8"),
        ("tensorflow-text==2.9", "2.9"),
        ("tensorflow-decision-forests", "2.19"),
        ("numpy==1.19.5", "2.7"),
        ("tensorflow-hub>=0.6", NEWEST),
        ("transformers>=5", NEWEST),
        ("numpy==1.19.5; python_version < '3.8'", NEWEST),
    ],
)
def test_a_package_narrows_tensorflow(spec, release):
    assert minor_of(stack_of(None, spec).tensorflow) == release


@pytest.mark.parametrize(
    ("spec", "nearest"), [("tensorflow-addons", "2.15"), ("keras<3", "2.15"), ("tensorflow-text==2.9.0", "2.9")]
)
def test_a_package_that_a_release_cannot_take_is_refused_with_one_that_can(spec, nearest):
    error = refused(TURING, tensorflow="2.18", pip=(spec,))
    assert (error.code, error.status) == ("package-conflict", Exit.REFUSED)
    assert f"gpuenv create --tf {nearest} --pip" in error.hint


def test_force_installs_a_package_that_has_ended():
    assert "tensorflow-addons" in stack_of("2.18", "tensorflow-addons", force=True).pip


def test_only_a_project_or_the_option_gives_a_stack_a_date():
    assert stack_of("2.10").as_of is None
    assert stack_of("2.10", project=True).as_of == "2022-11-17"
    assert stack_of(NEWEST, project=True).as_of is None
    assert stack_of("2.10", project=True, as_of=" 20230105").as_of == "2023-01-05"


@pytest.mark.parametrize("text", ["yesterday", "2021-02-30", "30/06/2021", "2021", ""])
def test_a_bad_date_is_refused(text):
    assert refused(TURING, as_of=text).code == "bad-date"


def test_tied_packages_are_held_to_the_release():
    limits = tied_limits(stack_of("2.10"))
    assert {"tensorflow-probability<=0.18.0", "transformers<=4.24.0", "tensorflow-text<2.11"} <= set(limits)
    assert tied_limits(stack_of("2.10", project=True)) == limits
    assert set(limits) <= set(pip_constraints(stack_of("2.10")).splitlines())
    assert "transformers<5" in tied_limits(stack_of(NEWEST))
    assert tied_limits(stack_of(no_tf=True)) == ()


@pytest.mark.parametrize(
    ("asked", "held"),
    [
        ({"pip": ("transformers>=4.0",)}, True),
        ({"pip": ("Transformers[tf]>=4.30",)}, False),
        ({"conda": ("transformers=4.30",)}, False),
        ({"sources": (Source("file:///src", "transformers"),)}, False),
    ],
)
def test_a_limit_gives_way_to_a_line_that_it_excludes(asked, held):
    names = set(map(package_name, tied_limits(plan(Request("2.10", **asked), TURING).stack)))
    assert ("transformers" in names, "tensorflow-hub" in names) == (held, True)


def test_another_date_leaves_only_the_limits_that_no_date_set():
    assert tied_limits(stack_of("2.10", as_of="2024-01-01")) == (
        "tensorflow-text<2.11",
        "tf-keras<2.11",
        "transformers<5",
    )


def test_the_planned_environment_holds_only_the_tied_packages_that_were_asked_for():
    request = Request("2.10", pip=("transformers",))
    text = environment_text(plan(request, TURING), request)
    assert "transformers<=4.24.0" in text and "tensorflow-hub" not in text


@pytest.mark.parametrize("lifted", [False, True])
def test_a_rebuild_adds_the_tied_limits_to_an_older_env_and_not_one_that_was_lifted(tmp_path, lifted):
    env = Env(str(tmp_path), stack_of("2.10"), TURING)
    package_settings.write(env, package_settings.EditedSettings())
    file, limit = tmp_path / package_settings.CONSTRAINTS, "transformers<=4.24.0\n"
    text = file.read_text()
    file.write_text((text.replace(limit, "") if lifted else text.partition(TIED_HEADING)[0]) + "pandas<2\n")
    package_settings.write(env, package_settings.edited_settings(env))
    assert (limit in file.read_text(), "pandas<2\n" in file.read_text()) == (not lifted, True)


def test_a_tied_package_brings_its_own_caps():
    assert set(stack_of(NEWEST, "tensorflow-hub").caps) - set(stack_of(NEWEST).caps) == {"setuptools<81"}
    assert stack_of("2.10", "tensorflow-hub").caps == stack_of("2.10").caps


def test_keras_2_comes_through_tf_keras_where_the_release_has_keras_3():
    assert stack_of("2.15", keras="2") == stack_of("2.15")
    stack = stack_of("2.18", keras="2")
    assert "tf-keras==2.18.*" in stack.pip and stack.variables == (("TF_USE_LEGACY_KERAS", "1"),)
    assert stack_of("2.18", keras="3") == stack_of("2.18")


def test_a_package_that_imports_keras_2_brings_it_and_leaves_tf_keras_alone():
    stack = stack_of("2.18", "tensorflow-probability")
    assert "tf-keras==2.18.*" in stack.pip and not stack.variables


@pytest.mark.parametrize(
    ("asked", "code"),
    [
        ({"keras": "3", "tensorflow": "2.15"}, "keras-mismatch"),
        ({"keras": "2.3.1"}, "bad-version"),
        ({"keras": "2", "no_tf": True}, "conflicting-options"),
        ({"keras": "3", "profiles": ("knime-tf2",)}, "conflicting-options"),
        ({"keras": "3", "pip": ("keras<3",)}, "package-conflict"),
    ],
)
def test_a_keras_that_cannot_be_had_is_refused(asked, code):
    assert refused(TURING, **asked).code == code


def test_a_floor_of_tensorflow_1_gives_tensorflow_1():
    chosen, notes = project(">=1.11.0")
    assert (chosen.stack.tensorflow, notes) == ("1.15.5", ["implied-by-floor"])
    assert project("<2.4")[0].stack.tensorflow == "2.3.4"
    assert project(">=1.11.0", tf="2.10")[0].changes == ()


@pytest.mark.parametrize("more", [{"python": "==3.10.*"}, {"pip": ("tensorflow-addons",)}, {"keras": "3"}])
def test_the_floor_does_not_count_where_the_rest_rules_it_out(more):
    assert project(">=1.11.0", **more)[0].stack.tensorflow.startswith("2.")


def test_a_floor_that_the_card_cannot_run_is_refused_with_the_project_kept():
    with pytest.raises(GpuenvError) as caught:
        project(">=1.11.0", on=AMPERE)
    assert caught.value.status == Exit.REFUSED and "requirements.txt --compat" in caught.value.hint


def test_a_release_older_than_the_catalogue_is_refused_with_the_whole_command():
    with pytest.raises(GpuenvError) as caught:
        project("==1.5", cpu=True)
    assert caught.value.hint.endswith("requirements.txt --tf 1.13 --cpu")


@pytest.mark.parametrize(("tensorflow", "patch"), [("==2.2.0", "2.2.0"), ("==2.2.*", "2.2.0"), ("==2.10.*", "2.10.1")])
def test_a_pin_past_a_cap_stays_on_a_patch_that_allows_it(tensorflow, patch):
    pin = "numpy==1.26.4" if patch == "2.10.1" else "numpy==1.23.5"
    chosen, _ = project(tensorflow, pin)
    assert chosen.stack.tensorflow == patch and pin in chosen.stack.pip and not chosen.changes
    assert all(overlap(pin, cap) for cap in chosen.stack.caps if cap.startswith("numpy"))
    assert [finding.code for finding in chosen.findings] == ["cap-loosened"]


@pytest.mark.parametrize(
    ("tensorflow", "pin", "got"),
    [
        ("==2.2.3", "numpy==1.23.5", "numpy<1.19"),
        ("==2.10.1", "numpy==2.0.1", "numpy<1.24"),
        ("==2.2.0", "protobuf==4.21.0", "protobuf<3.21"),
        ("==1.14.0", "h5py==3.1.0", "h5py<3"),
        ("==2.10.1", "keras==2.3.1", "keras>=2.10"),
    ],
)
def test_a_pin_that_breaks_tensorflow_gives_way_with_a_change(tensorflow, pin, got):
    chosen, notes = project(tensorflow, pin, "pandas==1.1.5")
    assert changes(chosen) == {pin: got} and len(notes) == 1
    assert {package_name(pin), "pandas==1.1.5"} <= set(chosen.stack.pip)


def test_of_two_pins_that_no_release_takes_together_the_later_gives_way():
    chosen, _ = project(">=2.0", "keras==2.3.1", "numpy==2.0.1")
    assert (chosen.stack.tensorflow, changes(chosen)) == ("2.1.4", {"numpy==2.0.1": "numpy<1.19"})


def test_a_package_that_has_ended_is_left_out_of_a_freeze_and_refused_elsewhere():
    chosen, _ = project("==2.18.0", "tensorflow-addons==0.23.0", frozen=True)
    assert changes(chosen) == {"tensorflow-addons==0.23.0": ""}
    with pytest.raises(GpuenvError, match="No version of tensorflow-addons"):
        project("==2.18.0", "tensorflow-addons==0.23.0")


def test_the_old_companions_go_when_tensorflow_moves():
    lines = (
        "gast==0.2.2",
        "keras==2.1.3",
        "tensorflow-tensorboard==0.4.0",
        "tensorflow-probability[x]==0.5.0",
        "tqdm==4.0",
    )
    chosen, _ = project("==1.4.0", *lines, python="==3.5.*", tf="2.4")
    assert changes(chosen) == {
        "tensorflow==1.4.0": "2.4",
        "gast==0.2.2": "gast",
        "tensorflow-tensorboard==0.4.0": "",
        "tensorflow-probability[x]==0.5.0": "tensorflow-probability[x]",
        "python==3.5.*": "3.8",
        "keras==2.1.3": "keras>=2.3",
    }
    assert chosen.stack.pip[-4:] == ("gast", "keras", "tensorflow-probability[x]", "tqdm==4.0")
    assert project("==2.4.0", "gast==0.3.3", tf="2.4")[0].changes == ()


@pytest.mark.parametrize(
    ("spec", "bare", "meets"),
    [
        ("numpy", "numpy", True),
        ("numpy=1.24", "numpy", True),
        ("numpy 1.25.*", "numpy", False),
        ("numpy=1.25.2=py39_0", "numpy", False),
        ("numpy >= 1.25, <2", "numpy", False),
        ("numpy 1.26|1.20", "numpy", True),
        ("conda-forge::numpy>1.24.3", "conda-forge::numpy", False),
        ('numpy[a,b]~=1.25.0; os_name == "nt"', 'numpy[a,b]; os_name == "nt"', False),
        ("numpy=1.1.1w", "numpy", True),
    ],
)
def test_versions_are_read_as_conda_and_pip_write_them(spec, bare, meets):
    assert (unpinned(spec), overlap(spec, "numpy<=1.24.3")) == (bare, meets)


def test_whatever_a_project_pins_the_plan_is_consistent_and_each_lost_line_is_a_change():
    chance, catalog = random.Random(13), load_catalog()
    pool = {
        "numpy": ["1.16.4", "1.19.5", "1.23.5", "1.26.4", "2.1.0"],
        "keras": ["2.2.4", "2.4.3", "2.10.0", "3.5.0"],
        "protobuf": ["3.11.3", "3.20.3", "4.25.0"],
        "h5py": ["2.10.0", "3.7.0"],
        "tensorflow-text": ["2.4.3", "2.15.0"],
    }
    for _ in range(40):
        pins = [f"{name}=={chance.choice(pool[name])}" for name in chance.sample(sorted(pool), 3)]
        tensorflow = chance.choice([">=2", f"=={chance.choice(list(catalog.releases))}.*"])
        chosen, _ = project(tensorflow, *pins)
        stack = chosen.stack
        assert stack.tensorflow in SpecifierSet(tensorflow) and not faults(chosen.findings)
        assert set(changes(chosen)) == set(pins) - set(stack.pip)
        for limit in (*stack.caps, *catalog.build_of(stack).floors, *tied_limits(stack)):
            assert all(overlap(spec, limit) for spec in stack.pip if package_name(spec) == package_name(limit))


def test_a_floor_from_before_keras_3_gives_keras_2_where_that_works():
    chosen, notes = project(">=2.2")
    assert (chosen.stack.tensorflow, notes) == ("2.15.1", ["implied-by-floor"])
    newest_card = replace(TURING, gpus=(replace(TURING.gpus[0], capability=Capability(12, 0)),), driver=None)
    others = (project(">=2.16"), project(">=2.2", "keras>=3"), project(">=2.2", python="==3.12.*"))
    for chosen, notes in (*others, project(">=2.2", on=newest_card)):
        assert numbers(chosen.stack.tensorflow) > (2, 16) and notes == []
