"""Opening a text table, whatever its encoding, packing and separator."""

import bz2
import csv
import gzip
import lzma
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO

from llp_core.errors import InputError
from llp_core.reading.limits import MAX_COLUMNS, MAX_LINE_CHARACTERS, refuse_above
from llp_core.reading.tables import NoTable

UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK_BYTES = 2**18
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
        if b"\0\0\0\0" in start or start.startswith(b"%PDF"):
            raise InputError(f"{name} is not a text table. Export the table as CSV and open that.")
        stream.seek(0)
        blocks = iter(partial(stream.read, _BLOCK_BYTES), b"")
        block = next((block for block in blocks if not block.isascii() or b"\0" in block), None)
    if block is None:
        return "utf_8"
    from charset_normalizer import from_bytes

    whole_characters = block.rstrip(bytes(range(128, 256))) if len(block) == _BLOCK_BYTES else block
    encodings = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
    best = from_bytes(whole_characters, cp_isolation=encodings, threshold=2.0).best()
    if best is None:
        raise InputError(f"{name} is not text in a known encoding. Save it as 'CSV UTF-8' and open that.")
    return "utf_8_sig" if best.encoding == "utf_8" else best.encoding


def separator_of(lines: list[str], name: str) -> str:
    import duckdb

    lines = [line for line in lines if line.strip()][:40]
    widest = max((line.count(mark) for line in lines for mark in ",;\t"), default=0)
    refuse_above(MAX_COLUMNS, widest + 1, "columns", name, "Export fewer measurements.")
    with tempfile.TemporaryDirectory() as scratch, duckdb.connect(config={"threads": 1}) as connection:
        sample = Path(scratch, "sample.csv")
        sample.write_text("".join(lines), encoding="utf-8")
        query = """select Delimiter from sniff_csv(?, auto_type_candidates = ['VARCHAR'], header = false,
            null_padding = true, ignore_errors = true, quote = '"', escape = '"', comment = '')"""
        try:
            return connection.execute(query, [str(sample)]).fetchall()[0][0]
        except duckdb.Error as error:
            raise NoTable(f"{name} is not a table of rows and columns. Save it as CSV.") from error


def split_rows(lines: Iterable[str], separator: str) -> Any:
    """A reader of rows, whose `line_num` counts the lines used so far."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)
