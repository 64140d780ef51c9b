"""The language of generated programs, as weighted templates.

A line is `weight <requirements> template`. A requirement is a feature that the program has drawn,
a sort of which some variable is in scope, or a place: `loop`, `once` (code that is not repeated),
`shallow` (there is room for another loop), `jumps` (no `finally` is in the way), `handler`, `main`
or `walrus`. In a template:

    $sort     an expansion of that rule           @sort    a variable of that sort
    =>sort    a variable to assign                #1       what the first `$`, `@` or `=>` gave
    ;         a new line, and `|` one level of indentation
    $(sort source)    makes a loop's counter: %0 is its name, and %1 what the source gave

Sorts are loose: a `num` is an int, float or bool, and an `int` may be a bool. Programs end, and
their values stay small enough to compute: every loop has a counter that nothing else writes, and
repeated code multiplies only by bounded factors.
"""

FEATURES = (
    "loops tables lists dicts objects strings none bits math libm calls closures generators"
    " match try raise walrus pairs numpy vectors inexact outside"
).split()

NAMES = {
    "num": ("a", "b", "c"),
    "int": ("i", "j"),
    "opt": ("o",),
    "str": ("s",),
    "pair": ("q",),
    "list": ("t", "u"),
    "dict": ("d",),
    "box": ("p", "r"),
    "vector": ("w", "ww"),
}

# The first statement of a program that has drawn the feature.
STARTS = {
    "lists": "=>list = [$num, $num]",
    "dicts": "=>dict = {0: $num, 1: $num}",
    "objects": "=>box = Box($num)",
    "vectors": "=>vector = np.array([$num, $num, $float_literal])",
}

# How the function's result shows a variable of each sort, if not as it is.
SHOWN = {
    "box": "{0}.value, {0}.count",
    "function": "{0}(1)",
    "vector": "float({0}[0]), float({0}[1]), float({0}[2])",
}

# What an expression of each sort is when it has to end.
LEAVES = {
    "num": """
        12 @num
        5 @int
        3 $float_literal
        2 $int_literal
        """,
    "int": """
        9 @int
        3 $int_literal
        """,
    "test": """
        5 @num $order $num
        2 @int $order $int
        2 @int % 2 == 0
        1 @num
        """,
    "opt": """
        2 None
        3 <opt> @opt
        2 $num
        """,
    "str": """
        2 $str_literal
        3 <str> @str
        """,
    "pair": """
        2 ($num, $num)
        3 <pair> @pair
        """,
    "list": """
        2 [$num, $num]
        4 <list> @list
        """,
    "box": """
        2 Box($num, $int)
        4 <box> @box
        """,
    "vector": """
        2 np.array([$num, $num, $float_literal])
        4 <vector> @vector
        """,
}

# Rules that do not count towards an expression's depth.
WORDS = {
    "int_literal": "1 0 2 3 -1 5 7 -2 4 8 10 -3 16 100 255 True False",
    "float_literal": "1.0 0.0 0.5 2.0 -1.0 1.5 -0.0 0.1 3.0 -2.5 4.0 1e-3 10.0 0.25 7.0",
    "float_edge": "math.inf -math.inf math.nan",
    "edge": "math.inf -math.inf math.nan 2**53 2**53+1 2.0**53 1e308 5e-324 2**31 2**62",
    "edge_int": "(2**63-1) (-2**63) (2**53+1) (2**62) (2**32) 3037000500",
    "str_literal": "'a' '' 'bc' '12' 'Ab'",
    "divisor": "2 3 4 -2 5 8 -3 7 1 -1 10",
    "small": "1 0 2 3",
    "order": "< > <= >= == !=",
    "extreme": "min max",
    "rounding": "int round math.floor math.ceil math.trunc",
    "number_type": "int float bool",
    "libm": "exp log sin cos tan atan tanh log1p expm1 log2 log10 asin acosh sinh erf cbrt gamma",
    "error": "ValueError ZeroDivisionError KeyError Failure OverflowError TypeError",
    "caught": (
        "Exception ValueError ZeroDivisionError ArithmeticError LookupError Failure NameError"
        " AssertionError TypeError (ValueError,OverflowError) (IndexError,ZeroDivisionError)"
    ),
    "table": "NUMS INTS MIXED",
    "np_unary": "abs fabs floor ceil trunc rint sign negative square sqrt signbit isnan isfinite",
    "np_binary": (
        "add subtract multiply minimum maximum fmin fmax fmod mod floor_divide heaviside less"
        " logical_and"
    ),
    "np_libm": "exp log sin tanh log1p cbrt arctan",
    "np_rounding": "floor ceil trunc rint round fix int64 float32",
    "reduction": "sum min max mean prod argmax",
    "update": "+= -= *=",
}

RULES = {
    "num": """
        12 ($num + $num)
        8 ($num - $num)
        6 ($num * $factor)
        6 <once> ($num * $num)
        3 ($num / $num)
        3 ($num / $divisor)
        1 ($num // $num)
        1 ($num % $num)
        2 ($num // $factor)
        2 ($num % $factor)
        4 <libm once> ($num ** 2)
        1 <once> ($int ** 2)
        3 (-$num)
        1 (+$num)
        3 abs($num)
        6 $extreme($num, $num)
        1 $extreme($num, $num, $num)
        1 $extreme($num, $num, key=abs)
        2 float($num)
        8 $int
        7 ($num if $test else $num)
        2 ($num or $num)
        2 ($num and $num)
        1 ($num and $num or $num)
        1 divmod($num, $factor)[$small % 2]
        2 round($num, $small)
        1 <math> ($float_edge)
        6 <math> math.sqrt(abs($num))
        3 <math> math.sqrt($num)
        3 <math> math.fabs($num)
        3 <math> math.fmod($num, $num)
        3 <math> (math.copysign($num, @num) if #2 == #2 else 0)
        2 <math> round($num, -1)
        12 <libm> math.$libm($num)
        2 <libm> math.atan2($num, $num)
        2 <libm> math.hypot($num, $num)
        2 <libm> math.pow($num, $factor)
        2 <libm> math.log($num, $factor)
        3 <libm> (abs($num) ** float($factor % 3))
        2 <libm> (float($num) ** $divisor)
        2 <libm once> ($num ** ($int % 4 - 1))
        10 <walrus> (=>num := $num)
        5 <tables> $table[$int % 4]
        3 <tables> $table[$int]
        3 <tables> ($num, $num, $num)[$int % 3]
        3 <tables> RATES.get($num, $num)
        2 <tables> RATES[$int % 4]
        3 <tables> GRID[$int % 3][$test]
        2 <tables> SCALE
        12 <list> @list[$int % 2]
        4 <list> @list[$int]
        4 <list> @list[-1]
        4 <list> sum($list)
        4 <list> $extreme($list)
        8 <dict> @dict.get($int % 3, $num)
        5 <dict> @dict[$small]
        3 <dict> sum(@dict.values())
        12 <box> @box.value
        5 <box> @box.total
        5 <box> @box.add($num)
        8 <opt> ($num if @opt is None else #2)
        6 <none> ($opt or $num)
        1 <opt> (@opt + $num)
        10 <pairs> $pair[$small % 2]
        4 <pairs> Point(*$pair).y
        2 <pairs> $extreme($pair)
        16 <calls> $call
        2 <calls> (lambda e, z=$num: e - z)($num)
        24 <function> @function($num)
        8 <generators shallow> sum($generator)
        3 <generators shallow> sum([$generator], $num)
        5 <generators shallow> $extreme(($generator), default=$num)
        2 <generators shallow> $extreme($generator)
        3 <generators shallow> next(($generator), $num)
        2 <strings> float($str)
        5 <try> ($num / $int)
        3 <try> math.sqrt($num)
        3 <try> (1.5, 2, $num)[$int]
        6 <huge> ($num + $edge)
        3 <calls> (abs if $test else lambda e: e + 1)($num)
        3 <calls> functools.partial($extreme, $num)($num)
        3 <calls> functools.reduce(lambda e, z: e - z, $numbers, $num)
        3 <generators> sum(map(abs, $numbers))
        2 <generators> $extreme(filter(None, $numbers), default=$num)
        4 <generators> sum(steps($num, $turns))
        2 <generators shallow> math.prod(($generator), start=1.0)
        2 <list> $extreme($list, key=lambda e: -e)
        2 <list> [@list, $list][$int % 2][0]
        4 <pairs> Span($num, $num).width()
        2 <pairs> (Span($num) + Span($num, high=$num)).low
        3 <none> level($num).value
        1 <math> (complex($num, $num) * 1j).real
        10 <numpy> float(np.$np_unary(float($num)))
        10 <numpy> float(np.$np_binary(float($num), $num))
        3 <numpy> np.$np_binary($int % 100, $divisor).item()
        4 <numpy> float(np.clip(float($num), $num, $num))
        3 <numpy> float(np.where($test, $num, $float_literal))
        3 <numpy> float(np.round(float($num), $small))
        3 <numpy> float(np.interp(float($num), [-1.0, 0.5, 2.0, 8.0], [3.0, -0.0, 1.0, 0.25]))
        2 <numpy> float(np.float64($num) * $factor + $num)
        4 <numpy libm> float(np.$np_libm(float($num)))
        3 <numpy libm> float(np.power(float($num), $factor))
        12 <vector> float(@vector[$int % 3])
        8 <vectors> float($vector.$reduction())
        2 <vectors> float($vector[$test].sum())
        10 <inexact> $rounding($inexact)
        10 <inexact> float(np.$np_rounding($inexact))
        3 <inexact> round($inexact, $int % 20)
        3 <inexact> ($inexact // 1)
        3 <inexact> ($inexact % 1)
        2 <inexact> math.modf($inexact)[$small % 2]
        2 <inexact> math.fmod($inexact, 1)
        2 <inexact> {2.0: 1, 3.0: 2, 8.0: 3}.get($inexact, 0)
        2 <inexact> len(str($inexact))
        2 <inexact> float("{:.17g}".format($inexact))
        2 <inexact> math.frexp($inexact)[1]
        6 <outside> SCALE
        6 <outside> SETTINGS.rate
        4 <outside> SETTINGS.limits["top"][$small % 2]
        4 <outside> Settings.shared
        4 <outside> float(VIEW[$int % 2])
        4 <outside> float(RECORD["rate"])
        4 <outside> scaled($num)
        3 <outside> Default($num).second
        """,
    "int": """
        10 ($int + $int)
        7 ($int - $int)
        5 ($int * $divisor)
        4 <once> ($int * $int)
        5 ($int // $divisor)
        6 ($int % $divisor)
        1 ($int // $int)
        1 ($int % $int)
        2 (-$int)
        2 abs($int)
        4 $extreme($int, $int)
        5 $rounding($num)
        5 ($int if $test else $int)
        2 ($num $order $num)
        1 (not $test)
        1 bool($num)
        1 ($int or $int)
        5 <bits> ($int & $int)
        4 <bits> ($int | $int)
        4 <bits> ($int ^ $int)
        3 <bits> (~(+$int))
        3 <bits> ($int << ($int & 3))
        3 <bits> ($int >> ($int & 127))
        1 <bits> ($int >> $int)
        1 <bits> (+$int).bit_length()
        2 <bits once> ($int ** ($int & 3))
        3 <math> math.gcd($int, $int)
        2 <math> math.isqrt(abs($int))
        1 <math> pow($int, 5, 13)
        6 <walrus> (=>int := $int)
        5 <tables> INTS[$int % 4]
        3 <tables> bisect.bisect(STEPS, $num)
        1 <tables> INTS.index($int)
        6 <list> len($list)
        2 <list> @list.count($int)
        4 <dict> len(@dict)
        8 <box> @box.count
        8 <strings> len($str)
        2 <strings> int($str)
        2 <strings> $str.find($str)
        3 <try> $rounding($num)
        3 <try> ($int // $int)
        5 <huge> $edge_int
        2 <tables> len({$int, $int, 1})
        """,
    "test": """
        10 $num $order $num
        10 @num $order $num
        8 $int $order $int
        6 $num $order $factor
        4 $int % $divisor == $small
        3 $num
        4 $num $order $num $order $num
        4 (not $test)
        5 ($test and $test)
        5 ($test or $test)
        1 ($test if $test else $test)
        2 isinstance($num, $number_type)
        1 type($num) is $number_type
        1 $int in ($int, $int)
        1 $int not in range($small, $int, $divisor)
        2 <math> math.isnan($num)
        2 <math> math.isfinite($num)
        2 <math> math.isclose($num, $num, abs_tol=0.5)
        1 <math> float($num).is_integer()
        8 <none> $opt is None
        4 <none> $opt is not None
        3 <none> $opt
        2 <none> $opt == $opt
        5 <tables> $num in $table
        3 <tables> $num not in RATES
        4 <list> $list
        3 <list> $int in $list
        4 <dict> $int in @dict
        6 <strings> $str $order $str
        3 <strings> $str in $str
        2 <strings> $str
        5 <pairs> ($int, $num) $order ($int, $int)
        6 <generators shallow> any($generator)
        6 <generators shallow> all($generator)
        1 $num in ($num, $num)
        1 (@num + 1) in ($num, #1 + 1)
        4 <huge> $num $order $edge
        4 <pairs> $pair $order $pair
        2 <list> $list == $list
        3 <none> level($num) is Level.HIGH
        6 <inexact> $inexact == $whole
        3 <inexact> $inexact in range(9)
        3 <inexact> $inexact in (2, 3.0, 5)
        2 <inexact> $inexact.is_integer()
        2 <inexact> ($inexact - $whole)
        """,
    "whole": """
        1 ($int % 9 + 1)
        """,
    # Nearly whole, and not the same on every engine, unless a step follows.
    "inexact": """
        3 math.exp(math.log($whole))
        3 (($whole ** 3) ** (1 / 3))
        2 math.log10(10.0 ** $whole)
        1 math.log(3 ** $whole, 3)
        1 math.tan(math.atan($whole))
        1 (math.exp(math.log($whole)) * 2 + 1)
        1 max(math.exp(math.log($whole)), 1.0)
        1 (math.exp(math.log($whole)) if $test else 2.0)
        """,
    "vector": """
        3 ($vector + $vector)
        3 ($vector * $factor)
        2 ($vector if $test else $vector)
        2 np.$np_binary($vector, float($num))
        1 np.abs($vector)
        1 np.zeros(3)
        1 $vector.copy()
        """,
    "opt": """
        4 ($num if $test else None)
        2 ($opt if $test else $opt)
        1 ($opt and $num)
        2 <tables> RATES.get($int)
        2 <tables> SPARSE[$int % 3]
        """,
    "str": """
        4 ($str if $test else $str)
        2 ($str + $str_literal)
        2 str($int)
        2 f"{($num_leaf)}"
        1 f"{($num_leaf):.2f} {($num_leaf)!r}"
        2 $str.upper()
        1 $str[:$small]
        1 type($num).__name__
        2 <tables> WORDS[$int % 3]
        """,
    "pair": """
        4 ($num, $num)
        2 ($pair if $test else $pair)
        2 divmod($num, $factor)
        2 Point($num, y=$num)
        1 $pair[::-1]
        """,
    "list": """
        4 [$num, $num, $num]
        1 [$num] * $small
        1 []
        2 ($list if $test else $list)
        1 ($list + [$num])
        1 $list[$small:]
        1 [*$list, $num]
        1 sorted([$int, $int, $int])
        4 <generators shallow> [$generator]
        2 <generators> [*steps($num, $small)]
        1 [*$numbers]
        """,
    "box": """
        4 Box($num, count=$int)
        2 ($box if $test else $box)
        """,
    "factor": """
        4 $divisor
        3 $float_literal
        1 ($int % 5 + 1)
        1 float($num)
        """,
    "turns": """
        3 $small
        6 $int % 4
        3 min($int, 5)
        1 <once> $int % 13
        """,
    "numbers": """
        3 ($num, $num)
        2 <tables> $table
        1 <tables> RATES.values()
        4 <list> @list[:4]
        1 <pairs> $pair
        2 <generators> steps($num, $turns)
        1 <dict> tuple(@dict.values())
        """,
    "ints": """
        8 range($turns)
        2 range($small, $turns)
        1 range($turns, -1, -1)
        1 range(-$small, $turns, 2)
        1 reversed(range($turns))
        1 range(@int, #1 + $turns)
        1 <once> range(20)
        1 <tables> INTS
        """,
    "generator": """
        4 $(int $ints) $num for %0 in %1
        3 $(int $ints) $num for %0 in %1 if $test
        2 $(num $numbers) $num for %0 in %1
        1 $(num $numbers) $test for %0 in %1 if $test
        1 $(int $ints) $num for %0 in %1 for _ in range(%0 % 3)
        """,
    "pattern": """
        4 $small
        2 0 | 2 | -1
        2 $number_type()
        1 1.5 | True
        1 None
        2 _ if $test
        2 $number_type(=>num) if $test
        """,
    "pair_pattern": """
        2 ($small, =>num)
        2 [=>num, _] if $test
        1 (int(), float() as =>num)
        1 (0 | 1, *_)
        1 Point(x=$small, y==>num)
        """,
    "simple": """
        20 =>num = $num
        10 =>int = $int
        8 <own_num> @own_num += $num
        3 <own_num> @own_num -= $num
        3 <own_num> @own_num *= $factor
        1 <own_num> @own_num /= $factor
        5 <own_int> @own_int += $int
        2 <own_int> @own_int //= $divisor
        3 =>num, =>num = $num, $num
        1 =>num = =>int = $int
        1 $num
        1 <raise own_num main> if $test:; |del @own_num
        12 <none> =>opt = $opt
        12 <strings> =>str = $str
        6 <pairs> =>pair = $pair
        6 <pairs> =>num, =>num = $pair
        8 <lists> =>list = $list
        14 <list> @list.append($num)
        10 <list> @list[$int % 2] = $num
        5 <list> @list[$small - 1] += $num
        4 <list> =>num = @list.pop()
        2 <list> @list.reverse()
        2 <list> @list.insert($small, $num)
        2 <list> =>num, *=>list = $list
        2 <own_list> @own_list += [$num]
        6 <dicts> =>dict = {0: $num, 1: $num}
        14 <dict> @dict[$int % 3] = $num
        5 <dict> @dict[$small] += $num
        3 <dict> =>num = @dict.pop($int % 3, $num)
        2 <dict> @dict.setdefault($small, $num)
        8 <objects> =>box = $box
        10 <box> @box.value = $num
        8 <box> @box.count += $int
        6 <box> @box.add($num)
        6 <raise> assert $test or $test
        3 <raise> assert $test, $message
        8 <raise> if $test:; |$raise
        8 <effects> LOG.append($num)
        5 <loop jumps> if $test:; |$jump
        3 <jumps> if $test:; |return $result
        3 <list> @list[0], @list[-1] = $num, $num
        2 <list> @list.extend(($num, $num))
        2 <list> del @list[$int % 2]
        2 <list> @list[$small:] = $num, $num
        10 <vectors> =>vector = $vector
        8 <own_vector> @own_vector $update $vector
        6 <own_vector> @own_vector $update $factor
        6 <vector> @vector[$int % 3] $update $factor
        2 <vector> @vector[$test] = $num
        3 <vectors> z = [$num, 0.5, $num]; z += $vector; =>num = float(z[0])
        2 <own_list once> @own_list *= $small
        2 <own_list> @own_list += ($num, $num)
        3 <pairs> z = zz = $pair; z += ($num,); =>num = len(zz) + z[2]
        2 <dict> z = @dict; z |= {$small: $num}
        3 <dicts> =>dict = {k: k + @num for k in range(3) if k != @int}
        2 <dict> =>dict = @dict if $test else {**#2, 2: $num}
        """,
    "compound": """
        10 if $test:; $block
        10 if $test:; $block; else:; $block
        4 if $test:; $block; elif $test:; $block; else:; $block
        1 if $test:; $block; elif $test:; $block; elif $test:; $block
        2 $ladder
        10 <loops shallow> $(int $ints) for %0 in %1:; $body$else
        4 <loops shallow> $(num $numbers) for %0 in %1:; $body$else
        2 <loops shallow> for =>int in $ints:; $body$else
        1 <loops shallow> for =>int, =>num in enumerate($numbers):; $body
        1 <loops shallow> for =>int, =>num in zip($ints, $numbers):; $body
        2 <loops shallow list> $(num @list) for %0 in %1:; |if len(%1) > 5:; ||break; $body
        5 <loops shallow> $(int $turns) %0 = %1; while %0 > 0:; |%0 -= 1; $body$else
        5 <loops shallow> $(int $small) %0 = %1; while $test and %0 < 5:; |%0 += 1; $body$else
        3 <loops shallow> $(int $turns) %0 = %1; while True:; |%0 -= 1; |if %0 < 0:; ||break; $body
        2 <loops shallow> $(int $turns) %0 = %1; while (%0 := %0 - 1) >= 0:; $body$else
        3 <loops shallow> $(num $num) %0 = %1; while 1 < %0 < 200:; |%0 /= 3; $body$else
        10 <try> try:; $block; except $caught:; $handler$else
        3 <try> try:; $block; except $caught:; $handler; except $caught:; $handler
        2 <try> try:; $block; except Failure as error:; |=>num = error.args[0]; $handler
        12 <try own_num> try:; |if $test:; ||@own_num = $num; ||$risky; except Exception:; $handler
        8 <try own_num> try:; |for _ in $ints:; ||@own_num += 1; ||$risky; except $caught:; $handler
        4 <try> try:; $block; finally:; $cleanup
        3 <try> try:; $block; except $caught:; $handler$else; finally:; $cleanup
        8 <match> match $num:; |case $pattern:; |$block; |case $pattern:; |$block
        6 <match> match $int:; |case $pattern:; |$block; |case _:; |$block
        4 <match none> match $opt:; |case None:; |$block; |case $pattern:; |$block
        8 <match> match $pair:; |case $pair_pattern:; |$block; |case $pair_pattern:; |$block
        20 <closures main> $closure
        4 <match> match {"k": $num}, $int:; |case {"k": 0}, _:; |$block; |case _, 1 | 2:; |$block
        """,
    "risky": """
        3 assert $test
        2 =>num = $num / (@int % 3)
        1 =>int = int(@num)
        1 $raise
        """,
    "ending": """
        4 <jumps> return $result
        10 <loop jumps> $jump
        3 <raise> $raise
        4 <handler> raise
        1 pass
        """,
    "jump": """
        1 break
        1 continue
        """,
    "raise": """
        3 raise $error($num)
        2 raise Failure($num)
        1 raise ValueError
        1 raise ValueError($message) from None
        """,
    "message": """
        1 "no"
        1 f"got {($num_leaf)}"
        """,
}

# Module-level definitions, of which a program gets those that it mentions.
PRELUDE = {
    "np": "import numpy as np",
    "math": "import math",
    "bisect": "import bisect",
    "functools": "import functools",
    "steps": (
        "def steps(e, count):; |for k in range(count):; ||if e > 4:; |||return"
        "; ||yield e; ||e += k; |yield $int_literal"
    ),
    "Level": "import enum; Level = enum.Enum('Level', 'LOW HIGH')",
    "level": "def level(e):; |return Level.HIGH if e > $int_literal else Level.LOW",
    "Span": (
        "import dataclasses; @dataclasses.dataclass; class Span:; |low: float; |high: float = 1"
        "; |def width(self):; ||return max(self.high - self.low, 0)"
        "; |def __add__(self, other):; ||return Span(min(self.low, other.low), self.high)"
    ),
    "LOG": "LOG = []",
    "SCALE": "SCALE = $float_literal",
    "NUMS": "NUMS = [$float_literal, $float_literal, $float_literal, $float_literal]",
    "INTS": "INTS = ($int_literal, $int_literal, $int_literal, $int_literal, 6, -7)",
    "MIXED": "MIXED = ($int_literal, $float_literal, $int_literal, $float_literal)",
    "STEPS": "STEPS = [-2, 0, 0, 1.5, 3, 100]",
    "SPARSE": "SPARSE = ($int_literal, None, $float_literal)",
    "WORDS": "WORDS = [$str_literal, $str_literal, $str_literal]",
    "GRID": "GRID = [[1, $float_literal], [$int_literal, 2.5], [0.0, $float_literal]]",
    "RATES": "RATES = {0: $float_literal, 1: $int_literal, $divisor: 0.5, $float_literal: 9}",
    "Settings": "class Settings:; |shared = $float_literal",
    "SETTINGS": "SETTINGS = Settings(); SETTINGS.rate, SETTINGS.limits = 0.5, {'top': [1.0, 2]}",
    "VIEW": "VIEW = np.array([0.5, $float_literal, 3.0])[1:]",
    "RECORD": "RECORD = np.array([($float_literal,)], [('rate', 'f8')])[0]",
    "scaled": "def scaled(e, by=2.0):; |return e * by",
    "Default": (
        "import collections; Default = collections.namedtuple('D', 'first second', defaults=[1])"
    ),
    "Failure": "class Failure(ValueError):; |pass",
    "Point": "from collections import namedtuple; Point = namedtuple('Point', 'x y')",
    "Box": (
        "class Box:; |def __init__(self, value, count=0):; ||self.value, self.count = value, count"
        "; |@property; |def total(self):; ||return self.value + self.count"
        "; |def add(self, amount):; ||if amount > 0:; |||self.count += 1"
        "; ||self.value += amount; ||return self.value"
    ),
}

# How a program's `change()` may alter each of them, between one call and the next.
CHANGES = {
    "SCALE": ["globals()['SCALE'] = $float_literal", "globals()['SCALE'] = $int_literal"],
    "NUMS": ["NUMS[$small] = $float_literal", "NUMS.reverse()", "NUMS.append($int_literal)"],
    "STEPS": ["STEPS[3] = 2.5", "STEPS.append(200)"],
    "WORDS": ["WORDS[1] = $str_literal"],
    "GRID": ["GRID[1][0] = $float_literal", "GRID[2] = [$int_literal, $int_literal]"],
    "RATES": ["RATES[$small] = $float_literal", "del RATES[0]"],
    "Settings": ["Settings.shared = $float_literal", "Settings.shared = $int_literal"],
    "SETTINGS": [
        "SETTINGS.rate = $float_literal",
        "SETTINGS.limits['top'][0] = $float_literal",
        "SETTINGS.limits = {'top': ($float_literal, $int_literal)}",
        "Settings.rate = property(lambda self: 4.0)",
    ],
    "VIEW": ["VIEW.base[2] = $float_literal"],
    "RECORD": ["RECORD.base['rate'] = $float_literal"],
    "scaled": ["scaled.__defaults__ = ($float_literal,)"],
    "Default": ["Default.__new__.__defaults__ = ($float_literal,)"],
    "Box": ["Box.total = property(lambda self: self.count)"],
    "Span": ["Span.__init__.__defaults__ = ($float_literal,)"],
}
