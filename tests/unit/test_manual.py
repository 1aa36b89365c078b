"""The manual agrees with the source: its reference is complete, its links resolve, and its commands parse."""

import ast
import re
import shlex
from functools import cache
from pathlib import Path

import pytest
import typer

from provisioner.catalog.load import load_catalog, load_causes
from provisioner.cli import habits
from provisioner.cli.main import application
from provisioner.errors import Exit
from provisioner.hosts import HOSTS
from provisioner.project import spec
from tests.support.in_process import gpuenv

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "provisioner"
REFERENCE = ROOT / "docs" / "reference.md"
APPENDIX = ROOT / "docs" / "causes.md"  # generated
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
FENCE = r"(?ms)^ *```(\w*)\n(.*?)^ *```"


def prose(page):
    return re.sub(FENCE, "", page.read_text(encoding="utf-8"))


def section(title, page=REFERENCE, with_subsections=True):
    marks, body = re.search(rf"(?ms)^(#+) {re.escape(title)}\n(.*)", prose(page)).groups()
    return re.split(rf"(?m)^#{{1,{len(marks) if with_subsections else 6}}} ", body)[0]


def rows(text):
    """The cells of every table's rows, without the headings."""
    bodies = re.findall(r"(?m)^\|[-| ]+\|\n((?:\|.*\n)+)", text)
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", row)[1:-1]] for row in "".join(bodies).splitlines()]


def quoted(cell):
    """The first word of each piece of code in a cell."""
    return [code.split()[0] for code in re.findall(r"`([^`]+)`", cell)]


def listed(text):
    return [name for row in rows(text) for name in quoted(row[0])]


@cache
def command_line():
    return typer.main.get_command(application())


def flags(command):
    return {flag for parameter in command.params for flag in parameter.opts if flag.startswith("-")}


# Commands, options, keys and variables


def test_the_reference_lists_each_command_with_its_options():
    documented = {quoted(row[0])[0]: set(quoted(row[2])) for row in rows(section("Commands"))}
    commands = command_line().commands
    assert documented == {name: {f for f in flags(each) if f.startswith("--")} for name, each in commands.items()}


def test_the_reference_explains_each_option():
    commands = [command_line(), *command_line().commands.values()]
    assert sorted(listed(section("Options"))) == sorted(set().union(*map(flags, commands)))


def test_the_reference_has_json_fields_for_each_command_that_prints_json():
    printing = {name for name, command in command_line().commands.items() if "--json" in flags(command)}
    assert set(listed(section("JSON").partition("| Part |")[0])) == printing


def test_the_reference_lists_each_exit_status():
    assert [row[0] for row in rows(section("Exit statuses"))] == [*(str(int(each)) for each in Exit), "128 + N"]


def test_the_reference_lists_each_key_of_a_spec():
    assert sorted(listed(section("The spec", with_subsections=False))) == sorted(spec.KEYS)
    assert sorted(listed(section("A PC in a spec"))) == sorted(spec.MACHINE_KEYS)


def test_the_reference_lists_each_of_gpuenvs_variables():
    files = [file for file in SOURCE.rglob("*") if file.suffix == ".py" or file.parent.name == "templates"]
    used = {name for file in files for name in re.findall(r"\bGPUENV_[A-Z_]+", file.read_text(encoding="utf-8"))}
    assert {name for name in listed(section("Environment variables")) if name.startswith("GPUENV_")} == used


# Error and finding codes


def code_takers(trees):
    """The position of `code` in each function and class that takes one."""
    takers = {}
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.ClassDef):
            names = [field.target.id for field in node.body if isinstance(field, ast.AnnAssign)]
            for method in node.body:
                if isinstance(method, ast.FunctionDef) and method.name == "__init__":
                    names = [argument.arg for argument in method.args.args[1:]]
        elif isinstance(node, ast.FunctionDef) and node.name != "__init__":
            names = [argument.arg for argument in node.args.args if argument.arg != "self"]
        else:
            continue
        if "code" in names:
            takers.setdefault(node.name, set()).add(names.index("code"))
    return takers


def bindings(tree):
    """Each name in a module, with the expressions that assignments and loops over tables give it."""
    bound = {}

    def bind(target, value):
        if isinstance(target, ast.Name):
            bound.setdefault(target.id, []).append(value)
        elif isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            for part, item in zip(target.elts, value.elts, strict=False):
                bind(part, item)

    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            bind(node.targets[0] if isinstance(node, ast.Assign) else node.target, node.value)
    for loop in (node for node in ast.walk(tree) if isinstance(node, ast.For | ast.comprehension)):
        for table in list(bound.get(ast.unparse(loop.iter).removesuffix(".items()"), [loop.iter])):
            if isinstance(table, ast.Dict):
                table = ast.Tuple([ast.Tuple(list(pair)) for pair in zip(table.keys, table.values, strict=True)])
            for row in getattr(table, "elts", ()):
                bind(loop.target, row)
    return bound


def spellings(node, bound):
    """The texts that an expression can stand for. The variable part of an f-string becomes `*`."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return {node.value}
    if isinstance(node, ast.JoinedStr):
        return {"".join(part.value if isinstance(part, ast.Constant) else "*" for part in node.values)}
    if isinstance(node, ast.IfExp):
        return spellings(node.body, bound) | spellings(node.orelse, bound)
    name = last_name(node)
    others = {key: values for key, values in bound.items() if key != name}
    return set().union(*(spellings(value, others) for value in bound.get(name, ())))


def last_name(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def codes_in(sources):
    """Every text that the sources pass as a `code`."""
    trees = [ast.parse(source) for source in sources]
    takers, modules = code_takers(trees), [bindings(tree) for tree in trees]
    constants = {}
    for name, values in (pair for bound in modules for pair in bound.items() if pair[0].isupper()):
        constants.setdefault(name, []).extend(values)
    found = set()
    for tree, bound in zip(trees, modules, strict=True):
        imported = {node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            if isinstance(call.func, ast.Attribute) and last_name(call.func.value) not in imported:
                continue  # a method, which may share its name with a function that takes a code
            given = [word.value for word in call.keywords if word.arg == "code"]
            given += [call.args[at] for at in takers.get(last_name(call.func), ()) if at < len(call.args)]
            found.update(*(spellings(each, constants | bound) for each in given))
    return {code for code in found if re.fullmatch(r"[a-z0-9*]+(-[a-z0-9*]+)*", code)}


@cache
def source_codes():
    return codes_in(file.read_text(encoding="utf-8") for file in SOURCE.rglob("*.py"))


def documented_codes():
    return [*listed(section("Error codes")), *listed(section("Finding codes"))]


def test_codes_are_found_however_the_source_spells_them():
    model = "class Finding:\n    code: str\ndef refuse(place, code): ...\nOLD, NEW = 'too-old', 'too-new'"
    user = """
NOTES = {"from-dict": "a-text"}
Finding("plain", "not-a-code")
refuse("not-a-code", "second" if x else model.OLD)
Finding(code=f"{kind}-failed")
for code, text in NOTES.items(): Finding(code, text)
for name, why in (("from-table", "a-reason"),): Finding(name)
print("not-a-code")
reader.refuse(1, "not-a-code")
import model
model.refuse(1, model.NEW)
"""
    assert codes_in([model, user]) == {"plain", "second", "too-old", "too-new", "*-failed", "from-dict", "from-table"}


def test_each_code_in_the_source_is_in_the_reference_or_its_appendix():
    causes = listed(section("Causes", APPENDIX, with_subsections=False))
    wanted = {code for code in source_codes() if "*" not in code} | set(load_causes().by_code)
    assert wanted - {*documented_codes(), *causes} == set()


def test_the_reference_lists_no_code_that_is_gone():
    """A code such as `start-failed` is put together from a pattern and the name of one of the check's steps."""
    steps = set(re.findall(r'"([a-z]+)"', (SOURCE / "probe_report.py").read_text(encoding="utf-8")))
    composed = {code.replace("*", step) for code in source_codes() for step in steps}
    assert set(documented_codes()) - composed == set()


def test_each_code_has_one_row_with_a_meaning_and_a_next_step():
    table = [*rows(section("Error codes")), *rows(section("Finding codes"))]
    assert [row for row in table if len(row) != 4 or not all(row)] == []
    assert len(set(documented_codes())) == len(table)


# Links


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_relative_link_resolves(page):
    assert [(to, at) for to, at in links(page) if not to.exists() or (at and at not in anchors(to))] == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) <= {to for to, _ in links(PAGES[0])}


def test_each_path_of_the_repository_that_the_manual_names_exists():
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    paths = set(re.findall(r"(?<![\w/.])(?:provisioner|envspecs|scripts|tests)/[a-z0-9_./-]*[a-z0-9_/]", text))
    assert paths and [path for path in paths if not (ROOT / path).exists()] == []


# Examples


def examples(page):
    """The arguments of each gpuenv command in a code block, and of each one in the text that has any."""
    inline = re.findall(r"`([^`]+)`", prose(page))
    lines = [code.replace(r"\|", "|") for code in inline if re.search(r"gpuenv [a-z]+ ", code)]
    for language, block in re.findall(FENCE, page.read_text(encoding="utf-8")):
        if language in ("", "sh", "bat", "console"):
            lines += [line for line in block.splitlines() if language != "console" or line.startswith("$ ")]
    for line in lines:
        for words in re.findall(r'(?:^|[ (])gpuenv ((?:"[^"]*"|[^|>)"])+)', line):
            yield shlex.split(re.sub(r" #.*", "", words).replace("\\", "/"))


def parse(words):
    """Raises if the real command line wouldn't accept these words. Nothing is run."""
    name, *rest = habits.with_command_first(words)
    command_line().commands[name].make_context(name, rest)


@pytest.mark.parametrize("words", ["crate", "create --tff 2.3", "verify", "verify a --level all", "list a"])
def test_a_wrong_command_does_not_parse(words):
    with pytest.raises(Exception, match=r"crate|No such option|Missing|not one of|unexpected"):
        parse(words.split())


def test_each_command_in_the_manual_parses():
    found = [(page.name, words) for page in PAGES for words in examples(page)]
    assert {words[0] for _, words in found} >= {"create", "register", "fleet", "export"}
    failures = []
    for name, words in found:
        try:
            parse(words)
        except Exception as error:
            failures.append(f"{name}: gpuenv {shlex.join(words)}: {error!r}")
    assert failures == []


def test_the_help_and_the_reference_name_every_host_and_profile():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    for command, names in (("register", HOSTS), ("create", load_catalog().profiles)):
        shown = "".join(gpuenv(command, "--help").stdout.split())  # a line may break inside a name
        assert [name for name in names if name not in shown or f"`{name}`" not in reference] == []
