"""Typer's commands, with help that is grouped by task, and with the habits of conda's and uv's users."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from typer.core import TyperCommand, TyperGroup

from provisioner.cli import habits, render
from provisioner.cli.options import OPTION_TASKS

TASKS = {
    "Build an env": ("setup", "create", "plan", "versions", "detect"),
    "Use an env": ("list", "run", "env", "register", "unregister", "adopt"),
    "Change or delete an env": ("add", "drop", "update", "remove", "clean"),
    "Find a fault": ("verify", "doctor", "explain"),
    "Set up many PCs": ("fleet", "lock", "bundle", "export"),
}
_OTHER = "Options"
_FEW = 10  # so many options need no groups
_QUIET = ("-q, --quiet", "Show only the result, warnings and errors.")
_PLACES = [("-n, --name NAME", "The env's name, in place of ENV."), ("-p, --prefix DIR", "Or its folder.")]


class Commands(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        aliases = {name: f", {alias}" for alias, name in habits.ALIASES.items()}
        rows = {
            name: (name + aliases.get(name, ""), each.get_short_help_str(200)) for name, each in self.commands.items()
        }
        sections = {task: [rows[name] for name in names if name in rows] for task, names in TASKS.items()}
        _write_sections(formatter, sections)
        _write_sections(formatter, {_OTHER: [_option_row(each, ctx) for each in self.get_params(ctx)]})


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # tab completion, on a line that isn't finished
            return super().parse_args(ctx, args)
        typed = habits.translated(ctx.info_name, args, self.params, ctx.allow_interspersed_args)
        render.begin(quiet=typed.quiet, verbose=typed.verbose)
        return super().parse_args(ctx, typed.words)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *(_argument_name(each) for each in self.params if each.param_type_name == "argument")]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        parameters: list[Any] = self.get_params(ctx)
        arguments = [each for each in parameters if each.param_type_name == "argument"]
        options = [each for each in parameters if each.param_type_name == "option" and not each.hidden]
        sections = {"Arguments": [(each.metavar, each.help or "") for each in arguments]}
        sections |= {task: [] for task in OPTION_TASKS}
        for each in options:
            task = each.rich_help_panel if len(options) > _FEW else None
            sections.setdefault(task or _OTHER, []).append(_option_row(each, ctx))
        flags = {flag for each in options for flag in each.opts}
        others = sections.pop(_OTHER)
        places = _PLACES if arguments and "ENV" in arguments[0].metavar and "--name" not in flags else []
        others = [*places, *others[:-1], *[_QUIET] * ("--verbose" in flags), others[-1]]
        _write_sections(formatter, sections | {"Other options" if len(options) > _FEW else _OTHER: others})


def _argument_name(argument: Any) -> str:
    return str(argument.metavar) if argument.required else f"[{argument.metavar}]"


def _option_row(option: Any, ctx: Any) -> tuple[str, str]:
    usage = option.get_help_record(ctx)[0].replace("<", "").replace(">", "")
    return ", ".join([*habits.other_spellings(option.opts[0]), usage]), option.help + " Required." * option.required


def _write_sections(formatter: Any, sections: Mapping[str, Sequence[tuple[str, str]]]) -> None:
    """Write the sections with their second columns in line."""
    width = max((len(name) for rows in sections.values() for name, _ in rows if len(name) <= 22), default=0)
    for title, rows in sections.items():
        if rows:
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), words) for name, words in rows], col_max=width)
