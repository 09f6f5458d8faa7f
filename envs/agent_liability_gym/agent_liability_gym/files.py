"""Reads the files of a matter folder, and names the file and field of anything wrong."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bs4.dammit import EncodingDetector, UnicodeDammit
from pydantic import ValidationError

MAX_FILE_BYTES = 50_000_000
HTML = (".html", ".htm", ".xhtml")

_LATIN = ("iso-8859-1", "latin1", "us-ascii")
_LITTER = re.compile(
    r"""\..* | ~\$.* | .*~ | \#.*\# | .*\.(?:bak|orig|sw[op]|tmp|wbk|xlk|asd|lnk)
      | .*[:\uf03a](?:Zone\.Identifier|com\.dropbox\.\w+)
      | (?:eh)?thumbs\.db | desktop\.ini | Icon\r | __MACOSX | \$RECYCLE\.BIN""",
    re.VERBOSE | re.IGNORECASE,
)
"""Hidden files, editors' backups and locks, and what Windows and macOS leave in a folder."""


class MatterError(ValueError):
    """A matter folder cannot be used."""


@contextmanager
def blamed_on(file: Path) -> Iterator[None]:
    try:
        yield
    except MatterError:
        raise
    except ValidationError as error:
        causes = (
            f"{'.'.join(map(str, cause['loc'])) or 'top level'}: {cause['msg']}"
            for cause in error.errors()
        )
        raise MatterError(f"{file}: {'; '.join(causes)}") from None
    except OSError as error:
        raise MatterError(f"{file}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise MatterError(f"{file}: {error}") from None


def read_bytes(file: Path) -> bytes:
    with blamed_on(file):
        if file.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"over the limit of {MAX_FILE_BYTES:,} bytes")
        return file.read_bytes()


def read_text(file: Path) -> str:
    """By its byte order mark, or else as UTF-8, or else as it declares, or as Windows-1252."""
    data = read_bytes(file)
    if data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
        return ""
    declared = EncodingDetector.find_declared_encoding(data, is_html=file.suffix.lower() in HTML)
    # As in a browser, a page that declares Latin-1 means Windows-1252.
    encodings = ["utf-8", declared if declared and declared not in _LATIN else "windows-1252"]
    read = UnicodeDammit(data, user_encodings=encodings)
    text = read.unicode_markup or ""
    # Beyond these the library guesses, and a wrong guess changes a currency sign in silence.
    expected = read.original_encoding in (*encodings, "utf-16le", "utf-16be")
    if "\0" in text or not expected or read.contains_replacement_characters:
        raise MatterError(f"{file}: not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(file: Path) -> Any:
    with blamed_on(file):
        return json.loads(read_text(file), object_pairs_hook=_once_each)


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise ValueError(f"{name}: given twice")
        found[name] = value
    return found


def document_files(folder: Path) -> dict[str, Path]:
    """Every file at any depth, but for hidden ones and the litter of editors and file browsers."""
    if not folder.is_dir():
        raise MatterError(f"{folder}: no such folder")
    files = {}
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder)
        if any(map(_LITTER.fullmatch, name.parts)):
            continue
        if not file.resolve().is_relative_to(folder.parent.resolve() / folder.name):
            raise MatterError(f"{file}: a link that leads outside the documents")
        if file.is_file():
            files[name.as_posix()] = file
    if not files:
        raise MatterError(f"{folder}: no documents")
    return files
