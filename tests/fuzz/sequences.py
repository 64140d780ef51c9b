"""More of the grammar: lists of any length, text, and ints wider than 64 bits.

A `seq` is a list of ints, `reals` one of floats, and `words` one of strings. Code that is repeated
may add to a sequence, but never doubles it.
"""

FEATURES = ["seqs", "collections", "text", "wide"]

NAMES = {
    "seq": ("xs", "ys"),
    "reals": ("fs",),
    "grid": ("gs",),
    "seen": ("ss",),
    "counts": ("cs",),
    "words": ("ws",),
    "tally": ("ts",),
    "queue": ("qs",),
    "matrix": ("ms",),
    "cells": ("os",),
}

STARTS = {"seqs": "=>seq = [$int] * $length", "collections": "=>seq = [$int, *range($length)]"}

LEAVES = {
    "seq": """
        1 ([$int] * $length)
        1 list(range($length))
        8 <seq> @seq
        """,
    "words": """
        2 $str.split()
        4 <words> @words
        """,
    "str": "6 <text str> @str",
}

WORDS = {
    "set_operator": "| & - ^",
    "piece": "'a' '' 'b' ',' 'ab' '1' '-' 'é' '\\x20' 'ß'",
    "separator": "',' 'a' '\\x20' 'ab' '-'",
    "plain_method": "upper lower title capitalize swapcase casefold strip lstrip rstrip",
    "part_method": "strip lstrip rstrip removeprefix removesuffix",
    "find_method": "find rfind count index",
    "is_method": "isdigit isalpha isalnum isspace isupper islower istitle isdecimal isascii",
    "pad_method": "ljust rjust center zfill",
    "int_spec": "d 03d >5 +d x , 08b _ .1f ^7",
    "float_spec": ".2f .0f 8.3f +.1f ,.2f .1% g e",
    "regex": r"r'\d+' r'[a-z]*' r'(\w)(\w)?' r'^\s*(-?\d+)' r'a|b$' r'(?i)ab' r'\b' r'(.)\1'",
    "regex_mode": "match search fullmatch",
    "wide_edge": (
        "(2**63) (2**63-1) (-2**63) (2**64-1) (2**64) (2**64+1) (-2**64) (2**127-1) (2**127)"
        " (-2**127) (2**128-1) 6364136223846793005 0x9E3779B97F4A7C15 (10**30)"
    ),
    "modulus": "(2**64) (2**61-1) (2**32) (10**9+7) (2**64-59) (2**63) (-2**62-1) 7 (2**100+277)",
    "shift": "1 7 31 32 33 62 63 64 65 100",
}

RULES = {
    "length": """
        4 ($int % 7)
        2 ($int % 3 + 2)
        1 <once> ($int % 300)
        """,
    "bound": """
        3 $int % 5
        2 -$small
        1 $int
        2 None
        """,
    "seq": """
        2 ($seq if $test else $seq)
        3 $seq[$bound:$bound]
        1 $seq[$bound::$divisor]
        2 ($seq + [$int])
        2 <once> ($seq + $seq)
        1 <once> ($seq * $small)
        3 sorted($seq)
        1 sorted($seq, reverse=True)
        1 sorted($seq, key=lambda e: e % 3)
        1 sorted(set($seq))
        1 list(reversed($seq))
        1 $seq.copy()
        3 <shallow> [$(int $seq) $int for %0 in %1[:9] if $test]
        2 <text> [ord(e) for e in $str]
        1 <text> list($str.encode())
        2 <grid> @grid[$int % 2]
        2 <collections> [$int, *$seq]
        2 <collections> list(set($seq))
        1 <collections> list(dict.fromkeys($seq))
        1 <collections> list(itertools.accumulate($seq, max))
        1 <collections> list(map(run_length, itertools.groupby($seq)))
        2 <collections> sorted(set($seq) $set_operator set($seq))
        3 <queue> list(@queue)
        3 <tally> list(@tally.values())
        2 <matrix> @matrix[$int % 2, $int % 2 :].tolist()
        """,
    "key": """
        6 $int
        2 $int % 4
        2 ($int % 3, $int % 2)
        1 $int % 3 / 2
        1 str($int % 5)
        1 None
        """,
    "words": """
        3 $str.split($separator)
        1 $str.rsplit($separator, $small)
        1 $str.split(None, $small)
        1 $str.splitlines()
        1 list($str)
        1 sorted($words)
        1 $words[$bound:]
        2 [e.$plain_method() for e in $words if e]
        1 re.findall(r'\\w+|,', $str)
        1 re.split(r'\\W', $str)
        """,
    "big": """
        4 ($int * $wide_edge)
        3 ($int + $wide_edge)
        2 ($wide_edge - $int)
        3 ($int << $shift)
        2 ($int ^ $wide_edge)
        1 ($int | $wide_edge)
        1 (-$int & $wide_edge)
        1 ($wide_edge if $test else $int)
        1 (($int + $wide_edge) % 2**64 * (($int - $wide_edge) % 2**64))
        1 (-($int + $wide_edge))
        1 abs($int - $wide_edge)
        2 (($int ^ $wide_edge) << $int % 70)
        2 (($int * $wide_edge) >> $int % 140)
        2 (($int * $wide_edge) // ($int or 1))
        2 (($int * $int + $wide_edge) % ($int or 1))
        1 (($int * $wide_edge) % (($int + $wide_edge) or 1))
        1 $extreme($int + $wide_edge, $int * $int)
        1 (~($int & $wide_edge))
        1 (($int % 9 - 4) ** ($int % 50))
        """,
    "int": """
        12 <seq> len($seq)
        10 <seq> @seq[$int % (len(#1) or 1)]
        4 <seq> @seq[$int]
        3 <seq> @seq[-1]
        5 <seqs> sum($seq)
        3 <seqs> $extreme($seq, default=0)
        2 <seqs> $seq.count($int)
        1 <seqs> $seq.index($int)
        2 <seqs> bisect.bisect(sorted($seq), $int)
        5 <grid> @grid[$int % 2][$int % 2]
        5 <seen> len(@seen)
        6 <counts> @counts.get($int, $int)
        2 <counts> sum(@counts.values())
        8 <tally> @tally[$key]
        3 <tally> len(@tally)
        6 <queue> @queue[$int % 3 - 1]
        8 <matrix> int(@matrix[$int % 2, $int % 3 - 1])
        3 <matrix> int(@matrix.$extreme())
        8 <cells> @cells[$int % 2].value
        6 <text> len($str)
        6 <text> $str.$find_method($piece)
        2 <text> $str.$find_method($str, $bound, $bound)
        3 <text> ord(($str + 'a')[$int % 2 - 1])
        3 <text> int($str)
        1 <text> int($str, 16)
        3 <text> len($words)
        2 <text> {'a': 1, '12': 2, '': 3}.get($str, 0)
        2 <text> (re.search($regex, $str) or re.match('', '')).end()
        14 <wide> ($big % $modulus % 2**62)
        8 <wide> (($big & 0xFFFFFFFFFFFFFFFF) >> 2)
        8 <wide> ($big >> $shift >> 64)
        5 <wide> ($big // $modulus % 1000)
        4 <wide> pow($big % 2**63, $int % 99, 2**61 - 1)
        3 <wide> pow($big, $int % 99, $int or 1)
        3 <wide> $big.bit_length()
        2 <wide> $big.bit_count()
        2 <wide> len(hex($big) + str($big))
        2 <wide> sum(($big % 2**72).to_bytes(9, 'little'))
        """,
    "num": """
        8 <reals> sum(@reals)
        8 <reals> @reals[$int % (len(#1) or 1)]
        3 <text> float($str)
        6 <wide> float($big)
        3 <wide> ($big / 2**64)
        3 <wide> ($big / $modulus)
        2 <wide> ($big / ($int or 1))
        """,
    "test": """
        6 <seqs> $int in $seq
        4 <seqs> $seq
        3 <seqs> $seq $order $seq
        8 <seen> $int in @seen
        3 <seen> @seen $order set($seq)
        6 <tally> $key in @tally
        4 <cells> @cells[$int % 2] is #1[-1]
        8 <text> $str.$is_method()
        4 <text> $str.startswith($piece)
        2 <text> $str.endswith(($piece, $str))
        4 <text> $piece in $str
        4 <text> $str $order $str
        2 <text> $str in ('a', '12', 'Ab')
        2 <text> $str in $words
        5 <text> re.$regex_mode($regex, $str) is None
        12 <wide> $big $order $big
        4 <wide> $big $order $num
        """,
    "str": """
        10 <text> $str.$plain_method()
        4 <text> $str.$part_method($piece)
        6 <text> $str[$bound:$bound]
        2 <text> $str[$bound::$divisor]
        3 <text> $str[$int % 3 - 1]
        4 <text once> ($str + $str)
        1 <text once> ($str * $small)
        3 <text once> $str.replace($piece, $piece)
        2 <text> $str.$pad_method($int % 12)
        2 <text> $str.partition($separator)[$small % 3]
        3 <text once> $piece.join($words)
        3 <text> ($words or [''])[-1]
        2 <text> chr($int % 900 + 32)
        3 <text> format($int, '$int_spec')
        3 <text> format($num, '$float_spec')
        1 <text> str($num)
        2 <text> ('%s:%-3d|%.1f' % ($str, $int, $num))
        2 <text> '{}-{:>4}'.format($int, $str)
        2 <text str> f"<{(@str):^6}{($num_leaf)}>"
        3 <text once> re.sub($regex, $piece, $str)
        2 <text> (re.search($regex, $str) or re.match('', '')).group()
        1 <text> $extreme($str, $str)
        """,
    "numbers": """
        6 <seq> @seq[:5]
        """,
    "simple": """
        14 <seqs> =>seq = $seq
        20 <seq> @seq.append($int)
        10 <seq> if @seq:; |#1[$int % len(#1)] = $int
        4 <seq> @seq[$int] += $int
        6 <seq> =>int = @seq.pop() if #2 else 0
        2 <seq> =>int = @seq.pop($int % 3)
        4 <seq> @seq.insert($int, $int)
        2 <seq> @seq.extend(range($turns))
        2 <seq> @seq.sort()
        2 <seq> @seq.reverse()
        1 <seq> @seq.remove($int)
        1 <seq> @seq.clear()
        2 <seq> del @seq[$bound:$bound]
        2 <seq> @seq[$bound:$bound] = [$int] * $small
        3 <seq> heapq.heappush(@seq, $int)
        2 <seq> =>int = heapq.heappop(@seq) if #2 else 0
        2 <seq> bisect.insort(@seq, $int)
        3 <seq> grow(@seq, $turns)
        4 <seqs> =>reals = [float($num)] * $length
        8 <reals> @reals.append(float($num))
        4 <seqs> =>grid = [[$int] * 2 for _ in range($int % 3 + 2)]
        8 <grid> @grid[$int % 2][$int % 2] = $int
        3 <grid> @grid.append($seq)
        4 <seqs> =>seen = set($seq)
        8 <seen> @seen.add($int)
        3 <seen> @seen.discard($int)
        4 <seqs> =>counts = dict.fromkeys($seq, 1)
        10 <counts> @counts[@int] = #1.get(#2, 0) + 1
        3 <counts> @counts.pop($int, None)
        2 <seen> @seen $set_operator= {$int, $int}
        2 <seen> @seen.update($seq)
        8 <collections> =>tally = collections.Counter($seq)
        6 <collections> =>tally = collections.defaultdict(int)
        20 <tally> @tally[$key] += $small
        5 <tally> @tally.pop($key, None)
        1 <tally> @tally.clear()
        8 <collections> =>queue = collections.deque($seq)
        5 <collections> =>queue = collections.deque($seq, $int % 5)
        10 <queue> @queue.append($int)
        6 <queue> @queue.appendleft($int)
        6 <queue> =>int = @queue.popleft() if #2 else 0
        6 <queue> @queue.rotate($int)
        6 <collections> =>matrix = np.zeros(($int % 3 + 2, $length + 2), int)
        6 <collections> =>matrix = np.full((3, 4), $int % 9)
        14 <matrix> @matrix[$int % 2, $int % 4 - 2] += $int % 99
        5 <matrix> @matrix[$int % 2] = #1[-1] + $small
        4 <matrix> @matrix[:, $int % 2] = $small
        10 <collections> =>cells = list(map(Cell, [$int, $int, *$seq]))
        16 <cells> @cells[$int % 2].value = $int
        6 <cells> @cells.append(#1[$int % 2])
        6 <cells> @cells.insert($int, Cell($int))
        24 <text> =>str = $str
        6 <text own_str> @own_str += $str[:2]
        6 <text> =>words = $words
        5 <words> @words.append($str)
        2 <text> =>str, =>str = $str.split($separator, 1)
        8 <wide> =>int = ($int * 6364136223846793005 + $wide_edge) % 2**64 >> 1
        8 <wide> =>int = $big % $modulus
        4 <wide> =>int ^= $big >> 64
        """,
    "compound": """
        10 <seq shallow> $(int @seq) for %0 in %1[:6]:; $body$else
        10 <text shallow> $(str $str) for %0 in %1[:6]:; $body$else
        4 <text shallow> $(str $words) for %0 in %1[:4]:; $body
        """,
}

PRELUDE = {
    "re": "import re",
    "collections": "import collections",
    "itertools": "import itertools",
    "run_length": "def run_length(pair):; |return len(list(pair[1]))",
    "Cell": "class Cell:; |def __init__(self, value):; ||self.value = value",
    "heapq": "import heapq",
    "grow": "def grow(items, left):; |if left > 0:; ||items.append(left); ||grow(items, left - 1)",
}

# How the function's result shows a variable of each sort. Its length may differ between elements.
SHOWN = {
    "seq": "len({0}), sum(e % 99 * k for k, e in enumerate({0}, 1))",
    "reals": "len({0}), sum({0})",
    "grid": "sum(e % 99 for row in {0} for e in row)",
    "seen": "sum(e % 99 for e in sorted({0}))",
    "counts": "sum(e % 99 * k for k, e in enumerate({0}, 1)), sum({0}.values())",
    "words": "'|'.join({0})",
    "tally": "sum(e * k for k, e in enumerate({0}.values(), 1))",
    "queue": "sum(e % 99 * k for k, e in enumerate({0}, 1))",
    "matrix": "int({0}.sum()), int({0}[1, 1])",
    "cells": "sum(e.value % 99 * k for k, e in enumerate({0}, 1))",
}

STRINGS = (
    *("", "a", "12", "ab, ba", " Ab cD ", "-7", "3.50", "a-b-c", "1_0", " 42 ", "nan", "1e3"),
    *("Éa é", "straße", "ΑΣ", "٣4", "a\nb\r\n", "x\0y", "😀,a", "ab" * 40),
)
