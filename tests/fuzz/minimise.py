"""Makes a failing case smaller, by trying simpler plans, fewer rows and less syntax."""

import ast

import numpy as np
from fuzz.cases import Plan


def minimise(case, fails):
    """The smallest case found for which `fails` holds."""
    while True:
        before = case
        for simpler in (_plans, _rows, _sources):
            skipped = 0  # candidates that have been tried need no second try in this round
            while found := _first(simpler(case), skipped, fails):
                skipped, case = found
        if case is before:
            return case


def _first(candidates, skipped, fails):
    tried = ((i, make()) for i, make in enumerate(candidates) if i >= skipped)
    return next(((i, case) for i, case in tried if case and fails(case)), None)


def _plans(case):
    for name, default in Plan._field_defaults.items():
        if getattr(case.plan, name) != default:
            yield lambda change={name: default}: case._replace(plan=case.plan._replace(**change))


def _rows(case):
    def without(row):
        kept = [np.delete(a, row) if isinstance(a, np.ndarray) else a for a in case.arguments]
        return case._replace(arguments=tuple(kept))

    size = len(case.arguments[0])
    for row in range(size if size > 1 else 0):
        yield lambda row=row: without(row)


def _sources(case):
    tree = ast.parse(case.source)

    def edited(owner, name, value):
        old = getattr(owner, name)
        setattr(owner, name, value)
        source = ast.unparse(tree) + "\n"
        setattr(owner, name, old)
        return case._replace(source=source) if len(source) < size else None

    size = len(ast.unparse(tree)) + 1
    for node in ast.walk(tree):
        for name, value in ast.iter_fields(node):
            for replacement in _replacements(node, name, value):
                yield lambda edit=(node, name, replacement): edited(*edit)


def _replacements(node, name, value):
    if isinstance(node, ast.JoinedStr) or name == "format_spec":  # which take only their own parts
        return
    if isinstance(value, list):
        for i, item in enumerate(value):
            for middle in [[], *_parts(item)]:
                yield value[:i] + middle + value[i + 1 :]
    elif name != "right" or not isinstance(node.op, ast.Pow | ast.LShift):  # which could explode
        yield from (part for (part,) in _parts(value))


def _parts(node):
    """Lists of nodes that could stand in the place of this one."""
    if isinstance(node, ast.stmt):
        blocks = [getattr(node, name, None) for name in ("body", "orelse", "finalbody")]
        blocks += [arm.body for arm in getattr(node, "handlers", getattr(node, "cases", []))]
        return [*filter(None, blocks), [ast.Pass()]]
    if isinstance(node, ast.expr) and not isinstance(getattr(node, "ctx", None), ast.Store):
        inner = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
        return [[part] for part in (ast.Constant(1), ast.Name("x"), ast.Name("n"), *inner)]
    return []
