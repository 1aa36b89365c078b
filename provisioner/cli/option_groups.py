"""Lets several commands share one declaration of a group of options.

A parameter that is annotated with `Group(build)` stands for all of `build`'s parameters, and receives its result.
"""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Group:
    build: Callable[..., Any]


def expanded(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give typer a version of `command` whose signature has each group's options in the group's place."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Callable[..., Any]] = {}
    for parameter in inspect.signature(command).parameters.values():
        group = next((each for each in getattr(parameter.annotation, "__metadata__", ()) if type(each) is Group), None)
        if group:
            groups[parameter.name] = expanded(group.build)
            parameters += inspect.signature(groups[parameter.name]).parameters.values()
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command, assigned=("__module__", "__name__", "__doc__"), updated=())
    def call(**values: Any) -> Any:
        built = {
            name: build(**{option: values.pop(option) for option in inspect.signature(build).parameters})
            for name, build in groups.items()
        }
        return command(**values, **built)

    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return call
