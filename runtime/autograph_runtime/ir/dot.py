"""A graph in Graphviz's language. Arrows carry values, and branches and loops are clusters."""

from itertools import count

from autograph_runtime.ir import opcodes
from autograph_runtime.ir.graph import Graph
from autograph_runtime.ir.labels import Labels, location, source_text
from autograph_runtime.ir.nodes import Block, Constant, Operation, Value
from autograph_runtime.recursion import deep_recursion

_CLUSTERS = {
    opcodes.While: "#e3eefc",
    opcodes.Cond: "#fdf4dc",
    opcodes.Scope: "#eeeeee",
    opcodes.Call: "#e6f5e6",
    opcodes.Subgraph: "#e6f5e6",
}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})


@deep_recursion
def to_dot(graph: Graph) -> str:
    drawing = _Drawing()
    drawing.block(graph.root)
    header = ['graph [fontname="Helvetica", fontsize=11, labeljust=l, ranksep=0.3]']
    header += ['node [fontname="Helvetica", fontsize=11, shape=box, height=0.3]']
    header += ['edge [color="#666666", arrowsize=0.7]']
    lines = "".join(f"  {line}\n" for line in [*header, *drawing.lines, *drawing.arrows()])
    return f"digraph {{\n{lines}}}\n"


def _quoted(text: str) -> str:
    printable = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return f'"{printable.translate(_ESCAPES)}"'


class _Drawing:
    def __init__(self) -> None:
        self.labels = Labels()
        self.lines: list[str] = []
        self._ids = count()
        self._nodes: dict[int, str] = {}  # by the id of a value or an operation
        self._arrows: dict[tuple[int, str], str] = {}  # from such an id to a node, and the style

    def arrows(self) -> list[str]:
        drawn = {(self._nodes[a], b): style for (a, b), style in self._arrows.items()}
        return [f"{a} -> {b}{style}" for (a, b), style in drawn.items()]

    def node(self, label: str, inputs: list[Value], made: list[object], style: str) -> str:
        name = f"n{next(self._ids)}"
        self.lines.append(f"{name} [label={_quoted(label)}, {style}]")
        self._arrows |= {(id(v), name): "" for v in inputs if not isinstance(v, Constant)}
        self._nodes |= {id(thing): name for thing in made}
        return name

    def open_cluster(self, label: str, colour: str) -> None:
        self.lines.append(f"subgraph cluster_{next(self._ids)} {{")
        self.lines.append(f'label={_quoted(label)}; style="filled,rounded"; fillcolor="{colour}"')

    def block(self, block: Block) -> str | None:
        """Draw a block, and return the node of its end."""
        for op in block.operations:
            head = self.structure(op) if op.blocks else self.operation(op)
            self._arrows |= {(id(c), head): " [style=dashed]" for c in op.control_inputs}
        if (ending := self.labels.ending(block)) is None:
            return None
        return self.node(ending, block.results or [], [block], "shape=plain")

    def operation(self, op: Operation) -> str:
        stops = op.type.bails or op.type is opcodes.Exit
        label, colour = self.labels.call(op), "#f9d6d5" if stops else "white"
        if op.type is opcodes.Placeholder:
            label, colour = self.labels.typed(op.outputs), "#d5efd5"
        elif op.outputs:
            label = f"{self.labels.values(op.outputs)} = {label}"
        elif text := source_text(op):
            label += f"\n{text}"
        tooltip = _quoted(f"{op.name}  {location(op)}")
        style = f'style="filled,rounded", fillcolor="{colour}", tooltip={tooltip}'
        return self.node(label, op.inputs, [op, *op.outputs], style)

    def structure(self, op: Operation) -> str:
        """Draw an operation that has blocks, and return the node at which it is entered."""
        colour = _CLUSTERS[op.type]
        self.open_cluster(f"{op.name}\n{source_text(op)}".strip(), colour)
        parameters = op.blocks[0].parameters
        label = self.labels.call(op)
        if parameters:
            label += f"\nas {self.labels.values(parameters)}"
        head = self.node(
            label, op.inputs, [op, *parameters], 'style="filled,bold", fillcolor=white'
        )
        ended = []
        for block in op.blocks:
            self.open_cluster(block.role, "#ffffff80")
            if self.block(block) is not None and block.role != "test":
                ended.append(block)
            self.lines.append("}")
        if op.type is opcodes.While:
            self._arrows |= {(id(b), head): " [style=bold, constraint=false]" for b in ended}
        if op.outputs:
            label = self.labels.values(op.outputs)
            tail = self.node(
                label, [], [*op.outputs], "shape=ellipse, style=filled, fillcolor=white"
            )
            self._arrows |= {(id(source), tail): "" for source in ended}
            self._arrows[id(op), tail] = " [style=dotted]"
        self.lines.append("}")
        return head
