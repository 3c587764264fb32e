"""A report's quicker legends and texts, against matplotlib's own."""

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.artist import getp
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.textpath import TextPath

import mcsel
from mcsel.reporting.canvas import STYLE
from mcsel.reporting.figures import makers
from mcsel.reporting.foot import in_legend, loose
from mcsel.reporting.outlines import RIGHT, outline
from mcsel.reporting.pages import page_of
from mcsel.reporting.request import Request


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    spec = {
        "replications": 50, "n": [20, 40], "dgp": {"kind": "regression", "coefficients": [1, 1, 0, 0]},
        "candidates": {"kind": "regression"}, "criteria": ["aic", "aicc", "bic", "hq"], "tests": ["dw_bounds"],
        "selectors": {"_the full model, " + "whatever the data say " * 5: {"fixed": "full"}, "$x$": {"fixed": "x1"}},
    }  # fmt: skip
    return mcsel.run(spec, tmp_path_factory.mktemp("study"), workers=1, quiet=True)


@pytest.mark.parametrize("name", ["success", "selection", "power"])
def test_loose_keys_are_those_of_the_legends_and_stay_above_the_note(study, name):
    chart = makers(study)[name][1](Request(study))
    with rc_context(STYLE):
        one, other = (page_of(chart, chart.panels[:1], put_keys=put) for put in (in_legend, loose))
        FigureCanvasAgg(other).draw()
    *texts, note = other.texts
    assert [text.get_text() for text in texts] == [text.get_text() for own in one.legends for text in own.get_texts()]
    for key, handle in zip(other.artists, [key for own in one.legends for key in own.legend_handles], strict=True):
        looks = ("color", "marker", "linestyle") if hasattr(key, "get_marker") else ("facecolor", "edgecolor", "hatch")
        assert [getp(key, look) for look in looks] == [getp(handle, look) for look in looks]
    boxes = [text.get_window_extent() for text in texts]
    assert all(box.count_overlaps(boxes) == 1 and box.y0 >= note.get_window_extent().y1 for box in boxes)


@pytest.mark.parametrize("text", ["AVAT, fifty  To", r" \$5 or \$6 ", r"$\rho + 1$ = 0.5", "é à"])
def test_an_outline_made_of_words_is_that_of_the_whole_text(text):
    ours, whole = outline(text, 8, False, RIGHT), TextPath((0, 0), text, size=8)
    np.testing.assert_array_equal(ours.codes, whole.codes)
    shifts = (ours.vertices - whole.vertices)[whole.codes != whole.CLOSEPOLY]
    assert np.ptp(shifts, axis=0).max() < 0.05  # points
