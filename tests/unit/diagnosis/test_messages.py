"""Each form of a message matches its example, and the catalogue holds no prose that the reports don't need."""

import re
from dataclasses import replace

import pytest

from provisioner.catalog.load import load_catalog, load_causes
from provisioner.diagnosis.diagnose import diagnose
from provisioner.diagnosis.logs import clean, match
from provisioner.diagnosis.logs.facts import observe_text
from provisioner.errors import GpuenvError
from provisioner.machine.detect import card_table
from provisioner.operations.explain import explain_text
from tests.support.choosing import copied_catalogue
from tests.support.logs import CASE_TEXTS

FORMS = [(message, form) for message in load_causes().messages.values() for form in message.forms]


def matches(message, form, text):
    return any(match.find(f"{clean.tidy(text)}\n", [replace(message, forms=(form,))], 0))


def test_each_form_matches_its_example():
    missed = [
        form.pattern
        for message, form in FORMS
        if not (matches(message, form, form.example) or matches(message, form, f"$\n{form.example}"))
    ]
    assert missed == []


def test_each_repeat_is_bounded():
    assert [form.pattern for _, form in FORMS if re.search(r"(?<!\\)[*+]|,\}", form.pattern)] == []


def test_the_example_of_a_message_that_means_one_cause_gives_that_cause():
    sure = [(message.means[0], form.example) for message, form in FORMS if len(message.means) == 1 and not message.weak]
    found = [(code, text, [each.code for each in explain_text(f"tensorflow\n{text}").findings]) for code, text in sure]
    assert [each for each in found if each[0] not in each[2]] == []


def test_no_harmless_example_gives_a_cause():
    assert [form.example for message, form in FORMS if message.harmless and explain_text(form.example).cause] == []


def answer(text, causes):
    found = diagnose(observe_text(text, causes, card_table()), load_catalog(), causes)
    return found.cause, found.cause and found.findings[0].fix


@pytest.mark.parametrize(
    ("message", "form"), [each for each in FORMS if each[1].prose], ids=lambda x: getattr(x, "name", "")
)
def test_a_report_needs_each_form_of_prose(message, form):
    causes = load_causes()
    rest = replace(message, forms=tuple(each for each in message.forms if each != form))
    without = replace(causes, messages={**causes.messages, message.name: rest})
    folded = ((text, " ".join(text.lower().split())) for text in CASE_TEXTS.values())
    having = (text for text, plain in folded if match.compiled(form.pattern).search(f"{text.lower()}\n{plain}\n"))
    assert any(answer(text, causes) != answer(text, without) for text in having), form.pattern


def test_another_program_needs_only_a_new_file(tmp_path):
    with copied_catalogue(tmp_path / "envspecs") as folder:
        (folder / "messages" / "abacus.yaml").write_text(
            "format: 1\nmessages:\n  out-of-memory:\n    forms: |\n      no beads left\n        No beads left.\n"
        )
        assert explain_text("abacus: No beads left on card 0").cause == "gpu-memory"


@pytest.mark.parametrize("name", ["jupyter", "wrapper-missing", "links-cuda", "no-dnn"])
def test_a_name_that_a_rule_asks_for_is_checked_on_loading(tmp_path, name):
    with copied_catalogue(tmp_path / "envspecs") as folder:
        for file in (folder / "messages").iterdir():
            file.write_bytes(file.read_bytes().replace(f"  {name}:".encode(), b"  renamed:"))
        with pytest.raises(GpuenvError, match=f"row {name}: it is missing, and .* asks for it"):
            load_causes()
