"""Spell out private names, which CPython only mangles inside the class statement.

>>> MangleNames.show("self.__total += __step", class_name="Meter")
self._Meter__total += _Meter__step
"""

import gast

from autograph.converter.analysis.scopes import BINDING_FIELDS, name_bound_by
from autograph.converter.analysis.syntax import walk
from autograph.converter.passes.base import Pass


class MangleNames(Pass):
    def run(self) -> None:
        if not (self.unit.class_name or "").strip("_"):
            return
        nodes = list(walk([self.unit.function]))[1:]
        # The body of a nested class is mangled by CPython, after its own name.
        inner = {n for c in nodes if isinstance(c, gast.ClassDef) for n in walk(c.body)}
        for node in nodes:
            if node not in inner:
                self._rename(node)

    def _rename(self, node: gast.AST) -> None:
        if isinstance(node, gast.Name):
            node.id = self._mangled(node.id)
        elif isinstance(node, gast.Attribute):
            node.attr = self._mangled(node.attr)
        elif isinstance(node, (gast.Global, gast.Nonlocal)):
            node.names = [self._mangled(name) for name in node.names]
        elif isinstance(node, gast.alias):
            node.name = self._mangled(node.name)
            node.asname = node.asname and self._mangled(node.asname)
        elif (name := name_bound_by(node)) and (mangled := self._mangled(name)) != name:
            setattr(node, BINDING_FIELDS[type(node)], mangled)
            self.unit.renamed[mangled] = name

    def _mangled(self, name: str) -> str:
        if not name.startswith("__") or name.endswith("__") or "." in name:
            return name
        return f"_{(self.unit.class_name or '').lstrip('_')}{name}"
