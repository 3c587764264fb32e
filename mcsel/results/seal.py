"""Telling a report's own files from anyone else's.

Each file carries a hash of its name and bytes, so one that was edited or renamed is no longer ours,
and a copied folder needs no list of what is.
"""

import hashlib
import re
import zlib
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

BLANK = "mcsel report " + "0" * 64  # goes in a file's metadata
_STAMP = re.compile(rb"mcsel report ([0-9a-f]{64})")


def _stamped(content: bytes, stamp: re.Match[bytes], digits: bytes) -> bytes:
    head, tail = content[: stamp.start(1)] + digits, content[stamp.end(1) :]
    if content.startswith(b"\x89PNG"):  # the stamp ends a chunk, whose checksum comes next
        tail = zlib.crc32(head[head.rfind(b"tEXt") :]).to_bytes(4, "big") + tail[4:]
    return head + tail


def sealed(name: str, content: bytes) -> bytes:
    """The content with the right hash in its stamp; empty if it has no stamp."""
    if not (stamp := _STAMP.search(content)):
        return b""
    digest = hashlib.sha256(name.encode() + _stamped(content, stamp, b"0" * 64))
    return _stamped(content, stamp, digest.hexdigest().encode())


def is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    content = path.read_bytes()
    return bool(content) and content == sealed(path.name, content)


def report_files(folder: Path, but: Container[Path] = ()) -> list[Path]:
    """The page and figures of the report in a results folder, other than those that were edited."""
    found = []
    for path in (folder / "report.html", *folder.glob("figures/*.png"), *folder.glob("figures/*.pdf")):
        with suppress(OSError):  # what can't be read isn't known to be ours
            if path not in but and is_ours(path):
                found.append(path)
    return found
