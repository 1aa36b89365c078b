"""Writes docs/causes.md from envspecs/causes.yaml and envspecs/messages/. Run it after changing one."""

from __future__ import annotations

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "causes.md"


def page() -> str:
    from provisioner.catalog.load import load_causes

    causes = load_causes()
    lines = [
        "# Causes",
        "",
        "The codes that `explain`, `doctor` and verification give to a fault, in the order in which to fix them.",
        'Where "New env" says yes, the finding ends with a `gpuenv create` command for that machine.',
        "`python scripts/write_causes.py` writes this page from `envspecs/causes.yaml` and `envspecs/messages/`.",
        "",
        "| Code | Cause | How to tell | Cure | New env |",
        "|---|---|---|---|---|",
        *(
            f"| `{each.code}` | {each.cause} | {each.check} | {each.cure} | {'yes' if each.create else 'no'} |"
            for each in causes.by_code.values()
        ),
        "",
        "## Harmless lines",
        "",
        "| Message | Why it can be ignored |",
        "|---|---|",
        *(f"| `{each.name}` | {each.harmless} |" for each in causes.messages.values() if each.harmless),
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
