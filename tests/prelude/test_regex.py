"""The automata beside `re`, on generated patterns."""

import random
import re

import pytest

from autograph.prelude.regex import matching, nfa, runs
from autograph.prelude.regex.automaton import automaton_for, looks_for, template_words
from autograph.prelude.text.characters import every_character

ATOMS = [*"aab. ", r"\d", r"\w", r"\S", "[a-c]", "[^a]", r"\n", "K", "é"]
ANCHORS = ["^", "$", r"\b", r"\B", r"\A", r"\Z", "(?=a)", r"(?!\d)", "(?<=b)", r"(?<!\w)", ""]
ANCHORS += ["(?<!^)", "(?=$)", "(?!$)", r"(?!\b)", r"(?<=\B)", r"(?!\B)"]
REPEATS = ["*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{0,2}?", "{2,}"]
FLAGS = [0, 0, re.I, re.M, re.S, re.A, re.A | re.I]
LETTERS = "aaabbc 1٣\nkK\N{KELVIN SIGN}éÉ"


def a_pattern(draw, depth):
    def inner():
        return a_pattern(draw, depth - 1)

    if depth == 0:
        return draw.choice(ATOMS if draw.random() < 0.8 else ANCHORS)
    makers = [
        lambda: inner() + inner(),
        lambda: inner() + inner() + inner(),
        lambda: f"(?:{inner()}|{inner()})",
        lambda: f"({inner()})",
        lambda: f"({inner()}|{inner()}){draw.choice(REPEATS)}",
        lambda: f"(?:{inner()}){draw.choice(REPEATS)}",
        lambda: f"(?i:{inner()})",
        lambda: draw.choice(ATOMS) + draw.choice(REPEATS),
    ]
    return draw.choice(makers)()


def compare(pattern, text, most):
    for mode in ("match", "fullmatch", "search"):
        found, spans = getattr(pattern, mode)(text), [-1] * (2 * pattern.groups + 2)
        if found:
            spans = [bound for k in range(pattern.groups + 1) for bound in found.span(k)]
        assert matching.spans_of(automaton_for(pattern, mode), text) == spans, mode
    automaton, template = automaton_for(pattern, "search"), rf"<\g<0>\n\g<{pattern.groups}>>"
    spans = matching.each_match(automaton, text, lambda spans: (spans[0], spans[1]))
    assert list(spans) == [found.span() for found in pattern.finditer(text)]
    assert matching.find_all(automaton, text) == pattern.findall(text)
    assert matching.split(automaton, text, most) == pattern.split(text, maxsplit=most)
    replaced = matching.substitute(automaton, text, template_words(pattern, template), True, most)
    assert replaced == pattern.subn(template, text, count=most)


def run_generated(seed, count):
    draw, compiled = random.Random(seed), 0
    for _ in range(count):
        pattern = re.compile(a_pattern(draw, draw.randint(1, 3)), draw.choice(FLAGS))
        if all(automaton_for(pattern, mode) for mode in ("match", "fullmatch", "search")):
            compiled += 1
            for _ in range(8):
                text = "".join(draw.choices(LETTERS, k=draw.randint(0, 7)))
                try:
                    compare(pattern, text, draw.choice([0, 0, 1, 2, -1]))
                except AssertionError as error:
                    error.add_note(f"{pattern!r} on {text!r}")
                    raise
    return compiled


def test_generated_patterns():
    assert run_generated(0, 200) > 140


def test_looks_ahead_at_the_start():
    draw, compiled = random.Random(0), 0
    for _ in range(150):
        looks = [f"(?{draw.choice('=!')}{a_pattern(draw, 1)})" for _ in range(draw.randint(1, 2))]
        source = "".join([draw.choice(["^", ""]), *looks, a_pattern(draw, 1)])
        pattern = re.compile(source, draw.choice(FLAGS))
        if automata := looks_for(pattern, mode := draw.choice(["match", "fullmatch", "search"])):
            compiled += 1
            for _ in range(10):
                text = "".join(draw.choices(LETTERS, k=draw.randint(0, 4)))
                holds = all((matching.spans_of(a, text)[0] >= 0) == w for a, w in automata[0])
                spans, found = matching.spans_of(automata[1], text), getattr(pattern, mode)(text)
                assert (holds and spans[0] >= 0) == bool(found), (pattern, mode, text)
                assert not found or spans == [bound for span in found.regs for bound in span]
    assert compiled > 40


@pytest.mark.parametrize(
    "pattern", [r"(a)\1", "(?=ab)", "(a*)*", "(?>a)", "a*+", "a{5000}", "[ab]*a[ab]{20}", b"a"]
)
def test_what_needs_backtracking_or_large_tables_is_left_to_re(pattern):
    assert automaton_for(re.compile(pattern), "search") is None


@pytest.mark.parametrize("item", [*ATOMS, r"[^\s\S]", r"[^\w\s-]", "[\0\U0010ffff]"])
def test_a_run_of_one_class(item):
    draw = random.Random(item)
    for ending in ("", "+"):
        run = runs.run_for(pattern := re.compile(item + ending, draw.choice(FLAGS)))
        for _ in range(30):
            text = "".join(draw.choices(LETTERS + "\0\U0010ffff", k=draw.randint(0, 7)))
            assert matching.find_all(run, text) == pattern.findall(text)
            assert matching.split(run, text, 2) == pattern.split(text, maxsplit=2)
            for new in ("", "-"):
                assert runs.substitute(run, text, new) == pattern.subn(new, text)
    others = ("({})", "{}*", "{}+?", "{}++", "{}{{2,}}", "{}x", "(?:{}x)+", "({})+")
    assert not any(runs.run_for(re.compile(other.format(item))) for other in others)


def test_templates():
    pattern = re.compile("(?P<first>a)(b)")
    words, automaton = (
        template_words(pattern, r"\2-\g<first>\t\g<0>\2"),
        automaton_for(pattern, "search"),
    )
    assert matching.substitute(automaton, "cab", words, True, 0) == ("cb-a\tabb", 1)
    assert [template_words(pattern, t) for t in (r"\3", r"\g<none>", r"\q")] == [None] * 3


@pytest.mark.parametrize("flags", [re.U, re.I | re.U, re.I | re.A])
@pytest.mark.parametrize(
    "item", ["k", "[^s]", "ß", ".", "[^İ-ǅµ]", "[ς\U00010400-\U00010410\U0010ffff]"]
)
def test_a_class_holds_what_re_matches_among_all_characters(item, flags):
    wanted = [run.span() for run in re.finditer(item + "+", every_character(), flags)]
    assert nfa._runs(re._parser.parse(item, flags)[0], flags) == wanted
