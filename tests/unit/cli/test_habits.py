"""What users of conda and uv type."""

from functools import cache

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from provisioner import __version__
from provisioner.cli import habits
from provisioner.cli.main import application
from tests.support.in_process import answer, gpuenv


@cache
def command(name):
    return typer.main.get_command(application(name)).commands[name]


def parsed(*words):
    name, *rest = habits.with_command_first(words)
    return name, command(name).make_context(name, rest).params


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("create -n course -y", "create --name course"),
        ("create -ncourse -qy", "create --name course"),
        ("create -p envs/a -c bioconda", "create --prefix envs/a --channel bioconda"),
        ("create -p 3.10", "create --python 3.10"),
        ("create -p python3.9", "create --python 3.9"),
        ("create -f environment.yml", "create --spec environment.yml"),
        ("create --file=environment.yml", "create --spec environment.yml"),
        ("-q create -r requirements.txt", "create --spec requirements.txt"),
        ("lock -f a.yml -o a.lock", "lock a.yml --output a.lock"),
        ("ls", "list"),
        ("rm -n course -y", "remove course --yes"),
        ("rm -p course", "remove ./course"),  # a folder, and never the env of that name
        ("add pandas scipy -n course", "add course pandas scipy"),
        ("run -n course python -q -n 3", "run course python -q -n 3"),
        ("register -n course jupyter", "register course jupyter"),
        ("register course jupyter -n kernel", "register course jupyter --name kernel"),
    ],
)
def test_a_habit_means_what_gpuenvs_own_words_do(typed, meant):
    assert parsed(*typed.split()) == parsed(*meant.split())


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("add -n course -p envs/a pandas", "named twice"),
        ("create -r a.txt -r b.txt", "Only one project"),
        ("rm -n", "needs a value"),
        ("rm -n course pandas -y", "unexpected extra argument"),  # conda would take out only the package
        ("create -n course python=3.11", "--python 3.11"),
        ("create tensorflow>=2.10,<2.12", "--tf 2.10"),
        ("list -n course", "No such option"),
    ],
)
def test_a_habit_that_gpuenv_cannot_follow_is_refused(typed, why):
    done = gpuenv(*typed.split())
    assert done.returncode == 2 and why in done.stderr


WORDS = st.sampled_from(["-n", "-p", "-q", "-y", "--yes", "-f", "--name", "--", "-", "", "a b", "-qy", "ls"])


@given(st.lists(WORDS, max_size=6))
def test_a_programs_own_words_are_left_alone(words):
    assert list(parsed("run", "course", "--", "python", *words)[1]["command"][-len(words) - 1 :]) == ["python", *words]


@given(WORDS)
def test_the_value_of_an_option_is_never_respelled(word):
    assert list(parsed("plan", "--pip", word)[1]["pip"]) == [word]


def test_capital_v_shows_the_version():
    assert gpuenv("-V").stdout == f"gpuenv {__version__}\n"


@pytest.mark.parametrize(
    ("typed", "name", "count"),
    [("8xH100", "H100", 8), ("2 x RTX 3090", "3090", 2), ("A100 (x4)", "A100", 4), ("T4x2", "T4", 2)],
)
def test_a_card_may_come_with_its_number(typed, name, count):
    assert [name in gpu["name"] for gpu in answer("plan", "--gpu", typed)["machine"]["gpus"]] == [True] * count
    assert f"Card    {count} x " in gpuenv("plan", "--gpu", typed).stdout
