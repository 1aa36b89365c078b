"""Reads a setup.py from its syntax tree. Nothing in it is ever run.

It follows literals and variables. Of any other expression it keeps the texts that went into it, which is enough to see
that `open("requirements.txt").read().splitlines()` and its many variants stand for that file's lines.
"""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from provisioner.project.lines import Line, problem
from provisioner.project.metadata import Metadata

_MAX_ITEMS = 2000  # in a list or a text, so that repeated doubling ends
_NOT_RUN = "Only running setup.py would show all of this, so the versions are chosen without it."


@dataclass(frozen=True)
class _Computed:
    """A value that only running the file would give."""

    texts: tuple[str, ...] = ()  # those that it is made from, in order


_Value = str | list["_Value"] | dict[str, "_Value"] | _Computed


def read(found: Metadata) -> None:
    """Fill in the arguments of the call to setup(), as far as the syntax tree shows them."""
    walk = _Walk()
    try:
        with warnings.catch_warnings(action="ignore"):  # such as for "\d" in an old file
            walk.block(ast.parse(found.text).body)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        hint = "Correct it, or give a requirements file that lists the project's packages."
        raise problem(found.source, getattr(error, "lineno", None) or 1, "this isn't Python 3.", hint) from None
    given = walk.arguments
    found.installable = "()" in given  # some projects call their own installer setup.py
    found.name = name if isinstance(name := given.get("name"), str) else ""
    if isinstance(versions := given.get("python_requires"), str):
        found.add_python(versions, found.number("python_requires"))
    if "pbr" in given and os.path.isfile(found.folder / "requirements.txt"):
        found.add_file("requirements.txt", found.number("pbr"))
    _add(found, given.get("install_requires", _Computed() if "**" in given else []), "install_requires", "")
    extras = given.get("extras_require", {})
    found.more_extras = not isinstance(extras, dict) or "**" in extras or "**" in given
    for group, value in extras.items() if isinstance(extras, dict) else ():
        if group != "**":
            _add(found, value, "extras_require", group)


def _add(found: Metadata, value: _Value, argument: str, group: str) -> None:
    number, extra = found.number(argument), found.group(group)[0]
    for item in _items(value):
        if isinstance(item, str):
            found.add_all(item.split("\n"), 1, group)
        elif file := _file_among(_texts(item), found):
            found.add_file(file, number, group)
        else:
            found.lines.append(Line(found.source, number, "pip", argument, extra=extra).ignored(_NOT_RUN))


def _file_among(texts: Sequence[str], found: Metadata) -> str | None:
    """Find the requirements file that these texts name, alone or with the folders before it."""
    for end, text in enumerate(texts, 1):
        if re.fullmatch(r"[\w ./\\-]+\.(txt|in|pip)", text) and not re.search("readme|version|licen", text, re.I):
            for start in range(max(end - 3, 0), end):
                path = "/".join(part.strip("/") for part in texts[start:end])
                if path.isprintable() and os.path.isfile(found.folder / path.lstrip("/")):
                    return path.lstrip("/")
    return None


def _items(value: _Value) -> list[_Value]:
    return value if isinstance(value, list) else [value]


def _texts(*values: _Value) -> tuple[str, ...]:
    found: list[str] = []
    for value in values:
        if isinstance(value, str | _Computed):
            found += [value] if isinstance(value, str) else value.texts
    return tuple(dict.fromkeys(found))[:_MAX_ITEMS]


def _joined(values: Iterable[_Value]) -> _Value:
    """Join lists into one."""
    items = [item if isinstance(item, str | _Computed) else _Computed() for value in values for item in _items(value)]
    return [*list(dict.fromkeys(items))[:_MAX_ITEMS]]


def _either(first: _Value, second: _Value) -> _Value:
    """Keep what holds whichever way a condition goes. tensorflow-gpu and tensorflow count as one."""
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: _either(first.get(key, []), second.get(key, [])) for key in first | second}
    if first == second or (isinstance(first, str) and _plain(first) == _plain(second)):
        return first
    if isinstance(first, list) or isinstance(second, list):
        ones, others = _items(first), _items(second)
        both = [item for item in ones if _plain(item) in map(_plain, others)]
        rest = [item for item in (*ones, *others) if _plain(item) not in map(_plain, both)]
        return _joined([both, [_Computed(_texts(*(e for e in rest if isinstance(e, _Computed))))] if rest else []])
    return _Computed(_texts(first, second))


def _plain(value: _Value) -> _Value:
    return re.sub(r"^tensorflow[-_][gc]pu|\s", lambda m: m[0][:-4], value) if isinstance(value, str) else value


@dataclass
class _Walk:
    """Goes through the statements in order, and notes each variable's value and the arguments of setup()."""

    names: dict[str, _Value] = field(default_factory=dict)
    arguments: dict[str, _Value] = field(default_factory=dict)  # with "()" once it is called, "**" if some are hidden

    def block(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets, value):
                for target in targets:
                    self._assign(target, self._value(value))
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value))
            case ast.AugAssign(target, sign, value):
                self._assign(target, self._value(ast.BinOp(target, sign, value)))
            case ast.Expr(ast.Call(ast.Attribute(target, "append" | "extend" | "insert"), [*_, value])):
                self._assign(target, _joined([self._value(target), self._value(value)]))
            case ast.Expr(ast.Call(ast.Attribute(target, "update"), values, keywords)):
                self._assign(target, self._table([target, *values], keywords))
            case ast.Expr(ast.Call(ast.Attribute(target, "remove"), [value])):
                self._assign(target, [item for item in _items(self._value(target)) if item != self._value(value)])
            case ast.Expr(value):
                self._value(value)
            case ast.Return(ast.expr() as value):
                self.names["return"] = self._value(value)
            case ast.With(items, body):
                for item in items:
                    self._assign(item.optional_vars, self._value(item.context_expr))
                self.block(body)
            case ast.For(target, values, body):
                self._assign(target, _Computed(_texts(self._value(values))))
                self.block(body)
            case ast.If(ast.Compare(ast.Name("__name__")), body) | ast.Try(body):
                self.block(body)
            case ast.If(_, body, otherwise):
                first, second = _Walk(dict(self.names), self.arguments), _Walk(dict(self.names), self.arguments)
                first.block(body)
                second.block(otherwise)
                for name, either in (first.names | second.names).items():
                    self.names[name] = _either(first.names.get(name, either), either)
            case ast.FunctionDef(name, parameters, body):
                inner = _Walk(dict(self.names), self.arguments)
                inner.names.pop("return", None)
                inner.names |= {each.arg: _Computed() for each in parameters.args}
                for parameter, default in zip(parameters.args[::-1], parameters.defaults[::-1], strict=False):
                    inner.names[parameter.arg] = _Computed(_texts(self._value(default)))
                inner.block(body)
                self.names[name] = inner.names.get("return", _Computed())

    def _assign(self, target: ast.expr | None, value: _Value) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = value
            case ast.Tuple(parts):
                for part in parts:
                    self._assign(part, _Computed(_texts(value)))
            case ast.Subscript(inner, key) if isinstance(table := self._value(inner), dict):
                self._assign(inner, table | {self._key(key): value})

    def _key(self, node: ast.expr) -> str:
        return word if isinstance(word := self._value(node), str) else "**"

    def _value(self, node: ast.AST) -> _Value:
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name(name):
                return self.names.get(name, _Computed())
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                return _joined(map(self._value, parts))
            case ast.Starred(inner) | ast.FormattedValue(inner):
                return self._value(inner)
            case ast.Dict(keys, values):
                named = [None if key is None else self._key(key) for key in keys]
                return self._table([], [ast.keyword(key, value) for key, value in zip(named, values, strict=True)])
            case ast.Subscript(inner, ast.Constant(str(key))) if isinstance(table := self._value(inner), dict):
                return table.get(key, _Computed())
            case ast.IfExp(_, first, second):
                return _either(self._value(first), self._value(second))
            case ast.BinOp(left, ast.Add(), right):
                return self._sum([left, right])
            case ast.JoinedStr(parts):
                return self._sum(parts)
            case ast.Call():
                return self._call(node)
            case ast.ListComp(_, [ast.comprehension(_, inner)]) | ast.GeneratorExp(_, [ast.comprehension(_, inner)]):
                return _Computed(_texts(self._value(inner)))
        return _Computed(_texts(*map(self._value, ast.iter_child_nodes(node))))

    def _sum(self, parts: Sequence[ast.expr]) -> _Value:
        values = [self._value(part) for part in parts]
        if all(isinstance(value, str) for value in values):
            return "".join(map(str, values))[:_MAX_ITEMS]
        return _joined(values) if any(isinstance(value, list) for value in values) else _Computed(_texts(*values))

    def _table(self, tables: Sequence[ast.expr], keywords: Sequence[ast.keyword]) -> dict[str, _Value]:
        found: dict[str, _Value] = {}
        for key, node in [*((None, each) for each in tables), *((each.arg, each.value) for each in keywords)]:
            value = self._value(node)
            found |= {key: value} if key else value if isinstance(value, dict) else {"**": _Computed()}
        return found

    def _call(self, node: ast.Call) -> _Value:
        match node.func:
            case ast.Name("setup") | ast.Attribute(_, "setup"):
                self.arguments.update(self._table([], node.keywords), **{"()": ""})
                return _Computed()
            case ast.Name("dict"):
                return self._table(node.args, node.keywords)
            case ast.Name("list" | "tuple" | "set" | "sorted") if node.args:
                return self._value(node.args[0])
        given = [self._value(each) for each in (*node.args, *(keyword.value for keyword in node.keywords))]
        if isinstance(node.func, ast.Attribute):
            owner = self._value(node.func.value)
            if isinstance(owner, str) and node.func.attr in ("split", "splitlines", "strip") and given in ([], ["\n"]):
                words: list[_Value] = [*owner.split()]
                return words if node.func.attr == "split" and not given else owner
            return _Computed(_texts(owner, *given))
        returned = self._value(node.func)
        if not given:
            return returned
        return _Computed(_texts(*given, *(each for each in _items(returned) if isinstance(each, _Computed))))
