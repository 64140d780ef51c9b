"""The rewrites, one to a file, and the order in which they run."""

from collections.abc import Iterable
from copy import copy

import gast

from autograph.converter.analysis.syntax import parameters
from autograph.converter.passes.announce_functions import AnnounceFunctions
from autograph.converter.passes.base import Pass, Unit
from autograph.converter.passes.drop_annotations import DropAnnotations
from autograph.converter.passes.expand_handler_names import ExpandHandlerNames
from autograph.converter.passes.expand_super import ExpandSuper
from autograph.converter.passes.gather_formulas import GatherFormulas
from autograph.converter.passes.guard_unbound import GuardUnbound
from autograph.converter.passes.hoist_declarations import HoistDeclarations
from autograph.converter.passes.lower_checks import LowerChecks
from autograph.converter.passes.lower_comprehensions import LowerComprehensions
from autograph.converter.passes.lower_conditionals import LowerConditionals
from autograph.converter.passes.lower_generators import LowerGenerators
from autograph.converter.passes.lower_ifs import LowerIfs
from autograph.converter.passes.lower_jumps import LowerJumps, LowerJumpsOutOfTry
from autograph.converter.passes.lower_logic import LowerLogic
from autograph.converter.passes.lower_loops import LowerLoops
from autograph.converter.passes.lower_match import LowerMatch
from autograph.converter.passes.lower_try import LowerTry
from autograph.converter.passes.mangle_names import MangleNames
from autograph.converter.passes.nest_after_jumps import NestAfterJumps
from autograph.converter.passes.reject_unsupported import RejectUnsupported
from autograph.converter.passes.route_imports import RouteImports
from autograph.converter.passes.route_names import RouteNames
from autograph.converter.passes.route_operations import RouteOperations
from autograph.converter.passes.route_stores import RouteStores
from autograph.converter.passes.set_aside import SetAside
from autograph.converter.passes.share_walruses import ShareWalruses
from autograph.converter.passes.templates import statement

Pipeline = tuple[type[Pass], ...]

# Say outright what Python leaves implicit. Unbound reads are found while the code is the user's.
_NORMALISE = (HoistDeclarations, ExpandHandlerNames, GuardUnbound, DropAnnotations)

# Expressions go first, since they need to see which of them are the tests of statements.
_LOWER = (LowerLogic, LowerConditionals, LowerChecks, LowerLoops, LowerIfs)

#: Makes code for people to read, which runs as ordinary Python.
DUMP: Pipeline = (
    MangleNames,
    ExpandSuper,
    SetAside,
    *_NORMALISE,
    NestAfterJumps,
    LowerJumps,
    ShareWalruses,  # after the jumps, which decide what is a ladder
    *_LOWER,
)

#: Makes code for the tracer, in which nothing happens that it does not see.
STAGING: Pipeline = (
    MangleNames,
    ExpandSuper,
    LowerGenerators,
    *_NORMALISE,
    GatherFormulas,
    RejectUnsupported,
    AnnounceFunctions,
    LowerMatch,
    NestAfterJumps,
    LowerJumpsOutOfTry,
    ShareWalruses,
    LowerComprehensions,
    RouteImports,
    RouteStores,
    *_LOWER,
    LowerTry,  # last, so that its cells are private to the innermost branch or loop body
    RouteNames,
    RouteOperations,  # which doubles the tree
)


def rewrite(
    function: gast.AST, pipeline: Pipeline, class_name: str | None = None, free: Iterable[str] = ()
) -> Unit:
    """Run a pipeline over a function, which is used up.

    The unit's function has the new body, and no decorators, defaults or annotations: those belong
    to the scope around it. Staging makes a `def` even of a lambda.
    """
    bare = _without_header(function)
    if pipeline is STAGING:
        bare = _as_plain_def(bare)
    unit = Unit(bare, class_name, free)
    for step in pipeline:
        step(unit).run()
    return unit


def with_header(rewritten: gast.AST, original: gast.AST) -> gast.AST:
    """Give a rewritten function its decorators, defaults and annotations back."""
    rewritten.args.defaults = original.args.defaults
    rewritten.args.kw_defaults = original.args.kw_defaults
    for new, old in zip(parameters(rewritten), parameters(original), strict=True):
        new.annotation = old.annotation
    if not isinstance(original, gast.Lambda):
        for field in "decorator_list", "returns", "type_params":
            setattr(rewritten, field, getattr(original, field))
    return rewritten


def _without_header(function: gast.AST) -> gast.AST:
    bare = copy(function)
    bare.args = args = copy(function.args)
    args.defaults, args.kw_defaults = [], [None] * len(args.kwonlyargs)
    for field in "posonlyargs", "args", "kwonlyargs":
        setattr(args, field, [copy(parameter) for parameter in getattr(args, field)])
    args.vararg, args.kwarg = copy(args.vararg), copy(args.kwarg)
    for parameter in parameters(bare):
        parameter.annotation = None
    if not isinstance(bare, gast.Lambda):
        bare.decorator_list, bare.returns, bare.type_params = [], None, []
    return bare


def _as_plain_def(function: gast.AST) -> gast.FunctionDef:
    if isinstance(function, gast.FunctionDef):
        return function
    if isinstance(function, gast.Lambda):
        plain = statement("def lambda_():\n return value", at=function, value=function.body)
    else:
        template = "def function():\n st.unsupported('an async function')"
        plain = statement(template, at=function, function=function.name)
    plain.args = function.args
    return plain
