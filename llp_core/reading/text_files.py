"""Opening a text table, whatever its encoding, packing and separator."""

import bz2
import csv
import gzip
import lzma
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO

from llp_core.errors import InputError
from llp_core.reading.limits import MAX_COLUMNS, MAX_LINE_CHARACTERS, refuse_above

UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK_BYTES = 2**18
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"GIF8")

# CellProfiler writes its whole pipeline into one field.
csv.field_size_limit(MAX_LINE_CHARACTERS)


def open_bytes(path: Path) -> Any:
    return UNPACKERS.get(path.suffix.lower(), open)(path, "rb")


def open_text(path: Path, encoding: str) -> TextIO:
    return TextIOWrapper(open_bytes(path), encoding=encoding, errors="replace")


def encoding_of(path: Path, name: str) -> str:
    """Judged on the first stretch that is not ASCII, since the first "µ" may be far down."""
    with open_bytes(path) as stream:
        start = stream.read(512)
        if start.startswith(_PICTURES):
            raise InputError(
                f"{name} is a picture, not a table. Measure the cells first, for example with CellProfiler, "
                "and open the table that it writes."
            )
        if start.startswith(b"%PDF") or (start.count(b"\0") > 8 and not start.startswith(_UTF16_MARKS)):
            raise InputError(f"{name} is not a text table. Save the table as 'CSV UTF-8' and open that.")
        stream.seek(0)
        block = next(
            (block for block in iter(partial(stream.read, _BLOCK_BYTES), b"") if not block.isascii()), b""
        )
    if not block:
        return "utf_8"
    from charset_normalizer import from_bytes

    whole_characters = block.rstrip(bytes(range(128, 256))) if len(block) == _BLOCK_BYTES else block
    # A table has too few words to rank encodings by language, so the strictest that fits is taken.
    matches = from_bytes(whole_characters, cp_isolation=_ENCODINGS, threshold=100)
    fitting = [encoding for match in matches for encoding in match.could_be_from_charset]
    return min(fitting, key=_ENCODINGS.index).replace("utf_8", "utf_8_sig")


def separator_of(lines: list[str], name: str) -> str:
    """The one that cuts most lines alike. General sniffers take decimal commas for separators."""

    def lines_alike(separator: str) -> int:
        widths = Counter(len(row) for row in split_rows(lines[:60], separator) if len(row) > 1)
        refuse_above(MAX_COLUMNS, max(widths, default=0), "columns", name, "Export fewer measurements.")
        return max(widths.values(), default=0)

    return max("\t;,|", key=lines_alike)


def split_rows(lines: Iterable[str], separator: str) -> Any:
    """A reader of rows, whose `line_num` counts the lines used so far."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
