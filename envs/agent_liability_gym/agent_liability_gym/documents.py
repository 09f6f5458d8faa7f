"""The text of a document, in whatever form it was saved. Nothing here reaches the network."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from agent_liability_gym.files import HTML, MatterError, read_bytes, read_text
from rewardspec_legal.liability.wrappers import html_text

OFFICE = {".docx", ".docm", ".dotx", ".doc", ".odt", ".rtf", ".wpd", ".pages", ".pdf", ".epub"}
OFFICE |= {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers", ".pptx", ".ppsx", ".ppt", ".odp"}
OFFICE |= {".eml", ".msg", ".zip"}
"""Any other file is text."""

# verifiers shows only its own loggers' records.
logger = logging.getLogger("verifiers.agent_liability_gym")


def read_document(file: Path) -> str:
    suffix = file.suffix.lower()
    if suffix in OFFICE:
        # In a thread of its own, since the caller may be inside an event loop.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, _extract(file)).result()
    return html_text(read_text(file)) if suffix in HTML else read_text(file)


async def _extract(file: Path) -> str:
    import xberg  # large, and most matters are plain text

    config = xberg.ExtractionConfig(
        use_cache=False,
        # Each of these would download something: a model, or a parser for an attached script.
        disable_ocr=True,
        tree_sitter=xberg.TreeSitterConfig(enabled=False),
        pages=xberg.PageConfig(extract_pages=True),
    )
    given = xberg.ExtractInput(kind="bytes", bytes=read_bytes(file), filename=file.name)
    try:
        documents = (await xberg.extract(given, config)).results
    except Exception as error:
        raise MatterError(f"{file}: {error}") from None
    text = "\n\n".join(document.content for document in documents)
    if not text.strip():
        raise MatterError(f"{file}: no text could be read from it; a scan needs OCR first")
    gaps = []
    for document in documents:
        parts = [("", document), *((f" of {c.path}", c.result) for c in document.children or ())]
        gaps += [
            f"page {page.page_number}{where} has no text, so it is blank or a scan"
            for where, part in parts
            for page in part.pages or ()
            if not page.content.strip()
        ]
    if "\ufffd" in text:
        gaps.append("some characters are in an encoding that the file does not name")
    for gap in gaps:
        logger.warning("%s: %s", file, gap)
    # The policy is told as well, as a lawyer would see the gap in the file.
    return "\n\n".join([text, *(f"[In this document, {gap}.]" for gap in gaps)])
