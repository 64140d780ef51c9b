"""Draw the Mandelbrot set, colours and all, with a function of one pixel. Needs only NumPy."""

import math
import struct
import zlib
from pathlib import Path

import numpy as np

from autograph import autograph

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "mandelbrot.png"


def channel(escape, phase):
    glow = min(escape / 24, 1.0)
    return int(255 * glow * (0.55 + 0.45 * math.cos(1.6 * math.log(escape) + phase)))


@autograph(otypes="BBB")
def colour(x, y):
    z, c = 0j, complex(x, y)
    for step in range(300):
        z = z * z + c
        size = z.real * z.real + z.imag * z.imag
        if size > 256:
            escape = step + 4 - math.log2(math.log(size))  # smooth between whole steps
            return channel(escape, 4.7), channel(escape, 5.5), channel(escape, 8.6)
    return 0, 0, 0


def png(pixels):
    """The bytes of a PNG file, for an array of rows of RGB pixels."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width, _ = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    data = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels), 9)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [b"IHDR" + header, b"IDAT" + data, b"IEND"]))


def main(path=PICTURE, width=900):
    x, y = np.linspace(-2.6, 1.4, width), np.linspace(1.2, -1.2, width * 3 // 5)
    pixels = np.stack(colour(x, y[:, None]), axis=-1)
    path.write_bytes(png(pixels))
    print(f"Wrote {path}")
    return pixels


if __name__ == "__main__":
    main()
