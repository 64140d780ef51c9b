"""Checksums, which are called for each element."""

import zlib

PURE = [zlib.adler32, zlib.crc32]
