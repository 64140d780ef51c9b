"""Rewrite imports as assignments.

>>> RouteImports.show("import os.path; from ..units import inch as unit")
os = st.import_module('os.path', top=True)
unit = st.import_from('units', 'inch', 2)
"""

import gast

from autograph.converter.analysis.scopes import name_bound_by
from autograph.converter.analysis.syntax import Block
from autograph.converter.passes.base import Pass
from autograph.converter.passes.templates import call, constant, statement


class RouteImports(Pass):
    statements_only = True

    def visit_Import(self, node: gast.Import) -> Block:
        return [
            statement(
                "x = st.import_module(module, top=is_top)",
                x=name_bound_by(alias),
                module=constant(alias.name),
                is_top=constant(alias.asname is None),
            )
            for alias in node.names
        ]

    def visit_ImportFrom(self, node: gast.ImportFrom) -> Block:
        return [
            statement(
                "x = value",
                x=name_bound_by(alias),
                value=call("st.import_from", node.module or "", alias.name, node.level),
            )
            for alias in node.names
        ]
