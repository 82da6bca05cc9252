"""Decoding what stowage show draws."""

import re
import struct
import zlib
from pathlib import Path

import numpy as np

CHARACTERS = ".:-=+*#%@"
STOPS = [(56, 8, 88), (56, 80, 144), (32, 144, 144), (96, 200, 96), (252, 232, 40)]
RED = (255, 0, 0)


def read_png(path):
    """For 8-bit RGB with no filters. Returns (rows, columns, 3)."""
    data, chunks = Path(path).read_bytes(), {}
    assert data[:8] == b"\x89PNG\r\n\x1a\n"
    at = 8
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] = chunks.get(kind, b"") + data[at + 8 : at + 8 + length]
        at += length + 12
    width, height, *form = struct.unpack(">IIBBBBB", chunks[b"IHDR"])
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), "u1").reshape(height, -1)
    assert (form, rows[:, 0].any(), b"IEND" in chunks) == ([8, 2, 0, 0, 0], False, True)
    return rows[:, 1:].reshape(height, width, 3)


def read_half_blocks(text):
    """The 24-bit colours of the picture on a terminal, two rows for each line."""
    rows = []
    for line in text.splitlines():
        cells = re.findall(r"\x1b\[38;2;([\d;]+)m(?:\x1b\[48;2;([\d;]+)m)?(▀+)", line)
        for half in 0, 1:
            rows.append([c[half].split(";") for c in cells if c[half] for _ in c[2]])
    return np.array([row for row in rows if row]).astype(int)


def shades(levels):
    finite = levels[np.isfinite(levels)]
    return np.where(np.isfinite(levels), (levels - finite.min()) / np.ptp(finite), np.nan)


def means(values, down, across):
    sums, counts = values.astype(float), np.ones(values.shape)
    for axis, step in enumerate((down, across)):
        starts = range(0, values.shape[axis], step)
        sums, counts = np.add.reduceat(sums, starts, axis), np.add.reduceat(counts, starts, axis)
    return sums / counts


def assert_shows(pixels, levels):
    shade, places = shades(np.atleast_2d(levels).astype(float)), np.linspace(0, 1, len(STOPS))
    expected = np.stack([np.interp(shade, places, channel) for channel in zip(*STOPS)], -1)
    expected[np.isnan(shade)] = RED
    assert pixels.shape == expected.shape
    assert abs(pixels - expected).max() < 0.501
