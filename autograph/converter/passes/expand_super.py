"""Give `super()` its arguments, which it could not find from inside a generated function.

>>> ExpandSuper.show("def f(self): return super().f()", class_name="Child")
def f(self):
    return super(__class__, self).f()
"""

import gast

from autograph.converter.analysis.syntax import FUNCTIONS, body_of, walk, walk_scope
from autograph.converter.passes.base import Pass
from autograph.converter.passes.templates import located, name


class ExpandSuper(Pass):
    def run(self) -> None:
        if self.unit.class_name is not None:
            for node in walk([self.unit.function]):
                if isinstance(node, FUNCTIONS):
                    self._expand(node)

    def _expand(self, function: gast.AST) -> None:
        positional = function.args.posonlyargs + function.args.args
        for node in walk_scope(body_of(function)):
            match node:
                case gast.Call(func=gast.Name(id="super"), args=[], keywords=[]) if positional:
                    node.args = located([name("__class__"), name(positional[0].id)], node)
