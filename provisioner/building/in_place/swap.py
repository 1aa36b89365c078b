"""Moves an env to another lock where it stands, for a bundle that holds only the files that differ."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from provisioner.building.carryover import Carryover
from provisioner.building.in_place.change import write_own_files
from provisioner.building.in_place.linking import Linker, StagingLog
from provisioner.building.install import Parts
from provisioner.bundles import difference
from provisioner.decide.request import canonical_name
from provisioner.envs import prefixes
from provisioner.envs.drift import compare_with_lock
from provisioner.errors import bad_input
from provisioner.model import Env, LockedStack


@contextlib.contextmanager
def swapped(old: LockedStack, env: Env, parts: Parts, kept: Carryover) -> Iterator[prefixes.DisplacedFiles]:
    """Do what `install.installed` does, but touch only the packages that differ from `old`, the env's present lock."""
    new, log = parts.locked, parts.conda.log
    assert kept.old and isinstance(log, StagingLog)
    needed = difference.needed(old, new)
    with prefixes.changing(kept.old, env) as journal:
        linker = Linker(env, journal, log, env.stack.python or "")
        log.say("Changing the packages")
        from_conda = {canonical_name(each.name) for each in (*needed.conda, *(set(old.conda) - set(new.conda)))}
        linker.take_out(from_conda, {each.name for each in old.pip} - {each.name for each in new.pip})
        linker.link_conda(parts.conda, needed.conda)
        linker.link_pip(parts.pip, needed.pip, parts.wheels)
        linker.override_needs()
        linker.compile()
        write_own_files(journal, env, new, kept, parts.pip.settings)
        left = compare_with_lock(env, new)
        if wrong := [*left.missing, *(name for name, _, _ in left.changed), *(each.name for each in left.added)]:
            message = f"The new files alone don't give {env.name} its lock's {', '.join(wrong)}, so it is as it was."
            raise bad_input("lacks-old-files", message, "Use a bundle that was made without --since.")
        yield prefixes.DisplacedFiles(linker.renamed)
