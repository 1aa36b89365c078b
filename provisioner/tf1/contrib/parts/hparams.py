"""`tf.contrib.training.HParams`: named settings, each of which keeps the type of its first value."""

from __future__ import annotations

import json
import numbers
import re
from typing import Any, Mapping

from ...missing import message

_CLAUSE = re.compile(r"([a-zA-Z][\w.]*)(?:\[\s*(\d+)\s*\])?\s*=\s*(?:\[([^\]]*)\]|([^,\[]*))(?:,\s*|$)")
_TRUTHS = {"true": True, "True": True, "false": False, "False": False}


def _from_text(name: str, kind: type, text: str) -> Any:
    try:
        if kind is bool:
            return _TRUTHS[text] if text in _TRUTHS else bool(int(text))
        return kind(text)
    except ValueError:
        raise ValueError(f"The hyperparameter {name} takes {kind.__name__} values, and {text!r} isn't one.") from None


def parse_values(values: str, type_map: Mapping[str, type], ignore_unknown: bool = False) -> dict[str, Any]:
    """Read text such as `rate=0.1,sizes=[1,2],depth[3]=4`. A name with an index gives a dict by index."""
    found: dict[Any, Any] = {}
    rest = values
    while rest:
        clause = _CLAUSE.match(rest)
        if not clause:
            raise ValueError(f"Expected name=value or name=[value,value] at {rest!r}.")
        rest = rest[clause.end() :]
        name, index, several, single = clause.groups()
        if name not in type_map:
            if ignore_unknown:
                continue
            raise ValueError(f"There is no hyperparameter named {name}.")
        value: Any
        if several is None:
            value = _from_text(name, type_map[name], single)
        elif index is None:
            value = [_from_text(name, type_map[name], item) for item in re.findall("[^ ,]+", several)]
        else:
            raise ValueError(f"{name}[{index}] takes one value, not a list.")
        holder, key = (found, name) if index is None else (found.setdefault(name, {}), int(index))
        if not isinstance(holder, dict) or key in holder:
            raise ValueError(f"The hyperparameter {name} is set twice in {values!r}.")
        holder[key] = value
    return found


def _converted(name: str, kind: type, value: Any) -> Any:
    if type(value) is kind or kind is type(None):
        return value
    families: tuple[Any, ...] = ((str, bytes), numbers.Integral, numbers.Number)
    in_family = all(isinstance(value, family) for family in families if issubclass(kind, family))
    if not in_family or kind is bool or isinstance(value, bool):
        raise ValueError(f"The hyperparameter {name} takes {kind.__name__} values, and {value!r} isn't one.")
    return kind(value)


class HParams:
    """Settings as attributes, which text, JSON or a dict can override."""

    def __init__(self, hparam_def: Any = None, model_structure: Any = None, **kwargs: Any) -> None:
        if hparam_def:
            self.from_proto(hparam_def)
        self._hparam_types: dict[str, tuple[type, bool]] = {}  # each one's type, and whether it is a list
        self._model_structure = model_structure
        for name, value in kwargs.items():
            self.add_hparam(name, value)

    def add_hparam(self, name: str, value: Any) -> None:
        if getattr(self, name, None) is not None:
            raise ValueError(f"The name {name} is taken, so it can't be added as a hyperparameter.")
        is_list = isinstance(value, (list, tuple))
        if is_list and not value:
            raise ValueError(f"The hyperparameter {name} is an empty list, so its type can't be told.")
        self._hparam_types[name] = (type(value[0] if is_list else value), is_list)
        setattr(self, name, value)

    def _checked(self, name: str, value: Any) -> Any:
        kind, is_list = self._hparam_types[name]
        if is_list != isinstance(value, list):
            raise ValueError(f"The hyperparameter {name} takes {'a list' if is_list else 'one value'}, not {value!r}.")
        return [_converted(name, kind, item) for item in value] if is_list else _converted(name, kind, value)

    def set_hparam(self, name: str, value: Any) -> None:
        setattr(self, name, self._checked(name, value))

    def del_hparam(self, name: str) -> None:
        if self._hparam_types.pop(name, None):
            delattr(self, name)

    def override_from_dict(self, values_dict: Mapping[str, Any]) -> HParams:
        for name in values_dict:
            self.set_hparam(name, values_dict[name])
        return self

    def set_from_map(self, values_map: Mapping[str, Any]) -> HParams:
        return self.override_from_dict(values_map)

    def parse(self, values: str) -> HParams:
        kinds = {name: kind for name, (kind, _) in self._hparam_types.items()}
        return self.override_from_dict(parse_values(values, kinds))

    def parse_json(self, values_json: str) -> HParams:
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, indent: int | None = None, separators: Any = None, sort_keys: bool = False) -> str:
        return json.dumps(self.values(), indent=indent, separators=separators, sort_keys=sort_keys)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._hparam_types}

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self:
            return default
        if default is not None:
            self._checked(key, default)
        return getattr(self, key)

    def set_model_structure(self, model_structure: Any) -> None:
        self._model_structure = model_structure

    def get_model_structure(self) -> Any:
        return self._model_structure

    def to_proto(self, export_scope: str | None = None) -> Any:
        raise NotImplementedError(message("tf.contrib.training.HParams.to_proto"))

    @staticmethod
    def from_proto(hparam_def: Any, import_scope: str | None = None) -> HParams:
        raise NotImplementedError(message("tf.contrib.training.HParams.from_proto"))

    def __contains__(self, key: str) -> bool:
        return key in self._hparam_types

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.values().items())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({sorted(self.values().items())})"
