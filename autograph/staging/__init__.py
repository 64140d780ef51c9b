"""What code from the staging pipeline calls, as `st`: Python's semantics on symbolic values.

Nothing here has an effect outside the trace. What it cannot express raises `Unstageable`.
"""

from autograph.staging.attributes import del_attr, get_attr, set_attr
from autograph.staging.calls import call, define, enter, unsupported
from autograph.staging.containers import (
    collect_dict,
    collect_list,
    collect_set,
    new_dict,
    new_list,
    new_set,
    own_keywords,
    spread,
    spread_keywords,
    spread_pairs,
    unpack,
)
from autograph.staging.errors import reraise, try_
from autograph.staging.items import del_item, get_item, length, make_slice, set_item
from autograph.staging.iteration import generator, iterate
from autograph.staging.operators import binary, compare, inplace, unary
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
from autograph.staging.text import concat, format_value

__all__ = [
    "binary",
    "call",
    "collect_dict",
    "collect_list",
    "collect_set",
    "compare",
    "concat",
    "define",
    "del_attr",
    "del_item",
    "enter",
    "format_value",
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
    "unpack",
    "unsupported",
]
