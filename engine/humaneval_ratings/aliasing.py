"""Keeping modules and names importable after they have moved.

A table maps each old place to the new one, in one of three forms:

    "old.module": "new.module"              the very same module, under both names
    "old.module:name": "new.module:name"    one name that was renamed or went elsewhere
    "old.module:*": "new.module"            every other name of a module that has become a package
"""

import pkgutil
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


def keep_importable(table: Mapping[str, str]) -> None:
    """Call it before any module in the table is imported. Nothing is loaded until it is asked for."""
    sys.meta_path.insert(0, _Finder(table))


class _Finder(MetaPathFinder):
    def __init__(self, table: Mapping[str, str]) -> None:
        self._modules = {old: new for old, new in table.items() if ":" not in old}
        self._names: dict[str, dict[str, str]] = defaultdict(dict)
        for old, new in table.items():
            module, _, name = old.partition(":")
            if name:
                self._names[self._modules.get(module, module)][name] = new

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname in self._modules:
            return ModuleSpec(fullname, _Alias(self._modules[fullname]))
        if fullname not in self._names:
            return None
        spec = PathFinder.find_spec(fullname, path)
        if spec and spec.origin:
            spec.loader = _WithOldNames(fullname, spec.origin, self._names[fullname])
        return spec


class _Alias(Loader):
    def __init__(self, new_name: str) -> None:
        self._new_name = new_name

    def exec_module(self, module: ModuleType) -> None:
        # An import returns whatever it then finds here.
        sys.modules[module.__name__] = import_module(self._new_name)


class _WithOldNames(SourceFileLoader):
    def __init__(self, fullname: str, path: str, names: Mapping[str, str]) -> None:
        super().__init__(fullname, path)
        self._names = names

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(self._look_up, module)

    def _look_up(self, module: ModuleType, name: str) -> object:
        if name == "__all__":  # for `import *`
            successor = vars(import_module(self._names["*"])) if "*" in self._names else {}
            return [each for each in {**vars(module), **successor, **self._names} if each[0] not in "_*"]
        if name in self._names:
            return pkgutil.resolve_name(self._names[name])
        if "*" in self._names and not name.startswith("_"):
            return getattr(import_module(self._names["*"]), name)
        raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
