"""Hashes of everything besides the spec that a result depends on."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

_PRESENTATION = {"cli", "reporting", "own_data", "api", "experiments"}


def digest(*parts: str | bytes) -> str:
    """A SHA-256 of the parts, each hashed alone so that their boundaries count."""
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return total.hexdigest()


@cache
def source_digest() -> str:
    """A hash of the source of every layer that can change a number."""
    root = Path(__file__).parent.parent
    files = sorted(root.rglob("*.py"), key=Path.as_posix)
    numerical = (file for file in files if file.relative_to(root).parts[0] not in _PRESENTATION)
    return digest(*(file.read_text(encoding="utf-8") for file in numerical))


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("mcsel", "numpy", "scipy", "numba", "llvmlite")}


def fingerprint() -> str:
    return digest(source_digest(), *versions().values())
