"""Random programs `f(x, y, n)` that are smooth between their branches, and stay of modest size."""

PREAMBLE = """\
import cmath, heapq, math
RATES = (0.5, -1.25, 2.0, 0.75)
BANDS = {0: 1.5, 1: -0.5, 2: 3}
"""

# In a template, each of a, b and c is a new expression and k is an int.
_ARITHMETIC = (
    "({a} + {b})",
    "({a} - {b})",
    "({a} * {b})",
    "({a} / (abs({b}) + 0.5))",
    "({a} * {k})",
    "(-{a})",
    "({a}) ** 2",
)
_FUNCTIONS = (
    *(f"math.{name}({{a}})" for name in "sin cos atan tanh asinh erf erfc fabs".split()),
    *(f"math.{name}(math.atan({{a}}))" for name in "exp expm1 exp2 sinh cosh".split()),
    *(f"math.{name}(0.9 * math.sin({{a}}))" for name in "asin acos atanh tan log1p".split()),
    *(f"math.{name}(abs({{a}}) + 1.25)" for name in "sqrt cbrt log log2 log10 acosh".split()),
    *(f"math.{name}(math.cos({{a}}) + 1.5)" for name in ("gamma", "lgamma")),
    "math.hypot({a}, {b}, 0.5)",
    "math.hypot({a}, abs({b}) + 0.5)",
    "math.atan2({a}, abs({b}) + 0.5)",
    "math.fsum([{a}, {b}, {c}])",
    "(abs({a}) + 0.5) ** math.sin({b})",
    "(abs({a}) + 0.5) ** -1.5",
    "math.sin({a}) ** abs({k})",
    "2 ** math.cos({a})",
)
_KINKS = (
    "abs({a})",
    "max({a}, {b})",
    "min({a}, {b}, {c})",
    "math.sqrt(max({a}, 0))",
    "max({a}, 0.0) ** 0.5",
    "math.sqrt(abs(x) * n)",
    "math.copysign({a}, {b})",
    "({a} % 1.37)",
    "({a} % (abs({b}) + 0.73))",
    "math.fmod({a}, 1.37)",
    "({a} - math.floor({b}))",
    "({a} if {test} else {b})",
    "({a} if {test} else {k})",
    "({a} * ({test}))",
)
_COMPLEX = (
    "abs(complex({a}, 0.5) * complex({b}, 1.0))",
    "(complex({a}, {b}) / complex({c}, 1.5)).imag",
    "cmath.exp(1j * {a}).real",
    "cmath.sqrt(complex({a}, 0.5)).imag",
    "cmath.phase(complex({a}, 0.7))",
    "(complex({a}, 0.5) ** 2).conjugate().imag",
)
_TABLES = (
    "({a} * RATES[{k} % 4])",
    "({a} + BANDS.get({k}, {b}))",
    "({a}, {b}, {c})[{k} % 3]",
    "sorted([{a}, {b}, {c}])[1]",
    "sum({a} / (j + 1) for j in range(n))",
)
_INTS = ("n", "2", "(n - 2)", "(n % 3)", "int(2.3 * math.sin({a}))")
_TESTS = (
    "{a} < {b} + 0.1",
    "{a} > 0.3",
    "n > 2",
    "n % 2 == 0",
    "-0.4 < {a} <= 1.1",
    "({a} > 0.2 and n != 3)",
)
# In these, v is a variable, i is a new name, and each line of `{body}` is a new block.
_BLOCKS = (
    "if {test}:\n {body}",
    "if {test}:\n {body}\nelse:\n {body}",
    "if {test}:\n {body}\nelif {test}:\n {v} = {k}\nelse:\n {body}",
    "if {test}:\n return {a}",
    "for {i} in range(n):\n {body}\n {v} = math.atan({v}) + {i} / 4",
    "for {i} in range(3):\n if {test}:\n  continue\n {body}\n if {test}:\n  break",
    "{i} = 0\nwhile {i} < 4 and {test}:\n {i} += 1\n {body}\nelse:\n {v} += {a}",
    "try:\n {v} = math.log({a} + 0.3)\n {body}\nexcept ValueError:\n {v} = {a}",
    "try:\n {v} = {a} / (n - 2)\nexcept ZeroDivisionError:\n {body}\nfinally:\n {v} -= {a}",
    "{v} = math.sqrt({a} + 1.7)",
    "{v} = helper({a}, {b}, n)",
    "{v} = recurse({a}, {b}, n)",
)
_LISTS = (
    "{i} = [{a}]\nfor j in range(n):\n {i}.append(math.sin({i}[-1]) + {a})\n{v} = {i}[{k} % (n+1)]",
    "{i} = [1.0 * {a}] * (n + 1)\n{i}[{k} % (n + 1)] += {a}\n{v} = sum({i}[1:]) + {i}[0]",
    "{i} = [j * 0.3 + {a} for j in range(n + 1)]\n{i}.reverse()\n{v} = max({i}) * {i}.pop()",
    "{i} = [math.sin(j + {a}) for j in range(n + 1)]\nheapq.heapify({i})\n{v} = {i}[0]",
    "{i} = dict(p={a}, q={b})\nif {test}:\n {i}['p'] *= {a}\n{v} = {i}['p'] - {i}['q']",
)


class Writer:
    def __init__(self, chooser):
        self.chooser, self.names, self.made = chooser, [], 0
        self.expressions = [(6, _ARITHMETIC), (3, _FUNCTIONS), (3, _KINKS)]
        self.expressions += [(2, kind) for kind in (_COMPLEX, _TABLES) if chooser.chance(25)]
        self.statements = [(4, ["{v} = {a}"]), (1, ["{v} += {a}"]), (6, _BLOCKS)]
        self.statements += [(2, _LISTS)] * chooser.chance(20)

    def module(self):
        self.names = ["x", "y"]
        functions = {
            "helper": self.fill("if {test}:\n return {a}\nreturn {a}", 2),
            "recurse": self.fill(
                "if n <= 0:\n return {a}\nreturn recurse(math.sin({a}), x, n - 2) * {a}", 1
            ),
        }
        start = self.fill("u, v, w = {a}, {a}, {k}", 1)
        self.names += ["u", "v", "w"]
        middle = [self.block(2) for _ in range(1 + self.chooser.choose(2))]
        body = "\n".join([start, *middle, self.fill("return {a} + u * v - w", 2)])
        called = {name: text for name, text in functions.items() if name in body}
        return PREAMBLE + "".join(
            f"def {name}(x, y, n):\n{_indented(text)}\n"
            for name, text in {**called, "f": body}.items()
        )

    def block(self, depth):
        kinds = self.statements if depth else self.statements[:2]
        templates = [self.pick(kinds) for _ in range(1 + self.chooser.choose(2))]
        return "\n".join(self.fill(template, 2, depth) for template in templates)

    def pick(self, kinds):
        return self.chooser.pick(self.chooser.weighted(kinds))

    def expression(self, size):
        if size and self.chooser.chance(70):
            return self.fill(self.pick(self.expressions), size - 1)
        return self.pick([(6, self.names), (1, ["0.5", "1.75", "3"])])

    def fill(self, template, size, depth=0):
        self.made += 1
        holes, lines = _Holes(self, size, f"i{self.made}", depth), []
        for line in template.split("\n"):
            margin = line.removesuffix(line.lstrip())
            lines.append(line.format_map(holes).replace("\n", "\n" + margin))
        return "\n".join(lines)


class _Holes:
    def __init__(self, writer, size, name, depth):
        self.writer, self.size, self.name, self.depth = writer, size, name, depth

    def __getitem__(self, hole):
        writer, pick = self.writer, self.writer.chooser.pick
        match hole:
            case "i":
                return self.name
            case "v":
                return pick(writer.names)
            case "body":
                return writer.block(self.depth - 1)
            case "k" | "test":
                return writer.fill(pick(_INTS if hole == "k" else _TESTS), min(self.size, 1))
        return writer.expression(self.size)


def _indented(text):
    return "\n".join(" " + line for line in text.split("\n"))
