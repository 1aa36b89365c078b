"""A Solver over a small table of packages, for testing a search without conda or uv."""

from itertools import product

from packaging.requirements import Requirement

from provisioner.decide.request import package_name
from provisioner.model import LockedStack, PipPackage
from provisioner.packages.unsolvable import Unsolvable
from provisioner.versions import numbers


class ToySolver:
    """`index` gives each package's versions, each with the limits that it sets on others. Both tools share it.

    A limit on `python` says which Pythons have a wheel. Those in `sdists` can be compiled for any other.
    """

    def __init__(self, index, sdists=()):
        self.index, self.sdists, self.calls = index, sdists, 0

    def whole(self, stack, wheels_only):
        self._solve("conda", stack, stack.conda, [stack.tensorflow])
        found = self._solve("pip", stack, stack.pip, [stack.tensorflow], wheels_only)
        return LockedStack(stack, (), tuple(PipPackage(n, v, f"{n}-{v}.whl", n + v) for n, v in found.items()))

    def part(self, tool, stack):
        has_tensorflow = any(spec.startswith("tensorflow") for spec in stack.pip)
        return self._solve(tool, stack, getattr(stack, tool), [stack.tensorflow if has_tensorflow else None])

    def beside_any(self, tensorflows, stack, specs):
        return self._solve("pip", stack, specs, sorted(tensorflows, key=numbers, reverse=True))

    def _solve(self, tool, stack, specs, tensorflows, wheels_only=True):
        self.calls += 1
        asked = [Requirement(spec) for spec in specs if package_name(spec).startswith("toy")]
        choices = {
            each.name: sorted(each.specifier.filter(self.index.get(each.name, {})), key=numbers, reverse=True)
            for each in asked
        }
        if missing := [name for name, versions in choices.items() if not versions]:
            raise Unsolvable(f"no {missing[0]} for {stack.tensorflow}", "", tool, missing[:1])
        conflicts = []
        for *versions, tensorflow in product(*choices.values(), tensorflows):
            chosen = dict(zip(choices, versions, strict=True))
            have = chosen | {"python": stack.python} | ({"tensorflow": tensorflow} if tensorflow else {})
            broken = [
                (name, limit.name)
                for name, version in chosen.items()
                for limit in map(Requirement, self.index[name][version])
                if limit.name in have and have[limit.name] not in limit.specifier
                if wheels_only or limit.name != "python" or name not in self.sdists
            ]
            if not broken:
                return {name: version for name, version in have.items() if name != "python"}
            conflicts += broken[:1]
        without_wheel = [name for name, other in conflicts if other == "python"]
        raise Unsolvable(f"conflict for {stack.tensorflow}", "", tool, sum(conflicts, ()), without_wheel)
