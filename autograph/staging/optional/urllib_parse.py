"""Quoting for URLs, which is called for each element. Its caches never change an answer."""

from urllib import parse

PURE = [parse.quote, parse.quote_plus, parse.unquote, parse.unquote_plus]
