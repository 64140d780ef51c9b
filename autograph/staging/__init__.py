"""What code from the staging pipeline calls, as `st`: Python's semantics on symbolic values.

Nothing here has an effect outside the trace. What it cannot express raises `Unstageable`.
"""

from autograph.staging import registry
from autograph.staging.attributes import del_attr, get_attr, set_attr
from autograph.staging.calls import call, define, enter, unsupported
from autograph.staging.containers import new_list, spread, unpack
from autograph.staging.errors import reraise, try_
from autograph.staging.items import del_item, get_item, length, make_slice, set_item
from autograph.staging.iteration import generator, iterate
from autograph.staging.libraries.formatting import format_value
from autograph.staging.libraries.itertools import call_on_items
from autograph.staging.operators import binary, compare, formula, inplace, unary
from autograph.staging.patterns import (
    is_mapping,
    is_sequence,
    match_class,
    match_keys,
    match_rest,
    star_items,
)
from autograph.staging.scopes import (
    import_from,
    import_module,
    load_cell,
    load_global,
    own_cells,
)
from autograph.staging.text import concat
from autograph.staging.types.dicts import (
    collect_dict,
    new_dict,
    own_keywords,
    spread_keywords,
    spread_pairs,
)
from autograph.staging.types.lists import collect_list, extended
from autograph.staging.types.sets import collect_set, new_set, unordered_set
from autograph.staging.types.tuples import collect_tuple

__all__ = [
    "binary",
    "call",
    "call_on_items",
    "collect_dict",
    "collect_list",
    "collect_set",
    "collect_tuple",
    "compare",
    "concat",
    "define",
    "del_attr",
    "del_item",
    "enter",
    "extended",
    "format_value",
    "formula",
    "generator",
    "get_attr",
    "get_item",
    "import_from",
    "import_module",
    "inplace",
    "is_mapping",
    "is_sequence",
    "iterate",
    "length",
    "load_cell",
    "load_global",
    "make_slice",
    "match_class",
    "match_keys",
    "match_rest",
    "new_dict",
    "new_list",
    "new_set",
    "own_cells",
    "own_keywords",
    "reraise",
    "set_attr",
    "set_item",
    "spread",
    "spread_keywords",
    "spread_pairs",
    "star_items",
    "try_",
    "unary",
    "unordered_set",
    "unpack",
    "unsupported",
]

registry.load("autograph.staging.libraries")
registry.load("autograph.staging.types")
registry.load_when_imported("autograph.staging.optional")
