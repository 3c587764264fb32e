"""Figures as files that carry a seal, so that only mcsel's own are ever replaced."""

import io
import os
import zlib
from pathlib import Path
from typing import Any
from uuid import uuid4

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from mcsel.config.exceptions import InputError, McselError
from mcsel.reporting.canvas import STYLE
from mcsel.results.seal import BLANK, sealed

_PRINT_DPI = 300
_WHITE = 0xFFFFFFFF  # an opaque pixel's four bytes
_PAPER = 255  # its place in a palette, after the inks
# Joined into one, the images of a PDF would fill its page.
_SAVING = {"savefig.bbox": None, "pdf.compression": 1, "image.composite_image": False}
_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": BLANK}, "pil_kwargs": {"compress_type": zlib.Z_RLE}},
    "pdf": {"metadata": {"Creator": BLANK, "CreationDate": None}},
    "svg": {"metadata": {"Creator": BLANK, "Date": None}},
}


def image(figure: Figure, kind: str, dpi: int) -> bytes:
    with matplotlib.rc_context(STYLE | _SAVING):
        figure.savefig(buffer := io.BytesIO(), format=kind, dpi=dpi, **_OPTIONS[kind])
    return buffer.getvalue()


def small_png(figure: Figure, dpi: int) -> bytes:
    """In 256 colours, which take a quarter of the bytes and half the time."""
    figure.set_dpi(dpi)
    (canvas := FigureCanvasAgg(figure)).draw()
    pixels = np.asarray(canvas.buffer_rgba()).view(np.uint32)[..., 0]
    is_ink = pixels != _WHITE  # few are, and the paper stays white
    inks = Image.fromarray(pixels[is_ink].view(np.uint8).reshape(1, -1, 4)).convert("RGB")
    inks = inks.quantize(_PAPER, Image.Quantize.FASTOCTREE)
    places = np.full(pixels.shape, _PAPER, np.uint8)
    places[is_ink] = np.asarray(inks)[0]
    picture = Image.fromarray(places)
    picture.putpalette(bytes(inks.getpalette() or ()).ljust(3 * (_PAPER + 1), b"\xff"))
    (stamp := PngInfo()).add_text("Software", BLANK)
    picture.save(buffer := io.BytesIO(), "png", pnginfo=stamp, dpi=(dpi, dpi), compress_level=3)
    return buffer.getvalue()


def stranger(path: Path) -> InputError:
    return InputError(f"{path} is not a file that mcsel wrote, or has been edited since; move it and try again")


def replace(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def save(figure: Figure, path: Path) -> None:
    """The seal differs from a report's, so that no report takes the file for an outdated figure of its own."""
    kind, name = path.suffix[1:].lower(), f"plot {path.name}"
    if kind not in _OPTIONS:
        raise InputError(f"{path}: a figure's file ends in .pdf, .png or .svg")
    try:
        if os.path.lexists(path):
            content = path.read_bytes() if path.is_file() and not path.is_symlink() else b""
            if not content or content != sealed(name, content):
                raise stranger(path)
        replace(path, sealed(name, image(figure, kind, _PRINT_DPI)))
    except OSError as error:
        raise McselError(f"can't write {path}: {error.strerror or error}") from None
