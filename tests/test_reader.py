"""Files as people save them."""

import json
import re
from contextlib import suppress
from functools import cache

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import ROOT, case, cli_json

import mcsel
from mcsel.own_data.inputs import read_data
from mcsel.reader.table import Choices
from mcsel.reader.text_file import _BATCH

FRAME = case("dw_tail_small").head(30).assign(x2=lambda d: d.x2 * 1000.25)
FRAME.insert(0, "date", pd.date_range("1990-01-01", periods=30, freq="MS"))
CLEAN = FRAME.to_csv(index=False)
LINES = CLEAN.splitlines()


def answer(source, **options):
    found = mcsel.select(source, "y", "x1,x2", model="regression", error_ar="0..1", **options).to_dict()
    return found["n"], [model["rss"] for model in found["models"]], found["coefficients"]


@cache
def clean_answer():
    return answer(FRAME)


def dated(form, frame=FRAME):
    return frame.assign(date=frame.date.dt.strftime(form)).to_csv(index=False)


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "data.csv"

    return write


SAME = {
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "thousands separators": FRAME.assign(x2=FRAME.x2.map("{:,}".format)).to_csv(index=False),
    "European thousands": FRAME.assign(x2=FRAME.x2.map(lambda v: f"{v:_}".replace(".", ",").replace("_", "."))).to_csv(
        sep=";", decimal=","
    ),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "aligned by spaces": FRAME.to_string(index=False),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "titles": 'Prices, y and more\n"Source: ours",,,\n\n' + CLEAN,
    "a title in another encoding": "Größe\n".encode("cp1252") + CLEAN.encode(),
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n".join([*LINES[:9], "", *LINES[9:20], ",,,", *LINES[20:], ",,,", ""]),
    "spaces and capitals": CLEAN.upper().replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "missing ends": "\n".join([LINES[0], "1989-12-01,1,1,NA", *LINES[1:], "1992-07-01,.,1,1"]),
    "a total": CLEAN + f"Total,{FRAME.x1.sum()},1,2\n",
    "an unlabelled total": CLEAN + f"\n,{FRAME.x1.sum():.3f},{FRAME.x2.sum()},{FRAME.y.sum():.3f}\n",
    "footnotes": CLEAN + "\nSource: a bureau, 2020, table 3, page 4, top\n* provisional\n",
    "R's write.table": "\n".join([LINES[0], *(f'"{i}",{line}' for i, line in enumerate(LINES[1:]))]).replace(",", " "),
    "Excel's Unicode text": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    **{
        f"newest first, {name} {spell(2013)}": FRAME.assign(date=[spell(2013 + i) for i in range(30)])[::-1]
        .rename(columns={"date": name})
        .to_csv(index=False)
        for name, spell in [
            ("year", lambda y: f"{y}{'p' * (y == 2042)}"),
            ("year", lambda y: f"{y}/{(y + 1) % 100}"),
            ("year", "FY{}".format),
            ("TIME_PERIOD", str),
            ("", str),
            ("date", lambda y: f"{y % 4 + 1}Q{y // 4 % 100:02}"),
            ("time", lambda y: 1492 + y / 4),
        ]
    },
    "newest first": FRAME[::-1].to_csv(index=False),
    **{
        f"newest first, {form}": dated(form, FRAME[::-1])
        for form in (
            "%d.%m.%Y",
            "%m/%d/%Y",
            "%b-%y",
            "%Ym%m",
            "%B %d, %Y",
            "%Y%m",
            "%m.%Y",
            "%b%Y",
            "%y-%b",
            "%Y.%m",
            "%Y%m%d",
        )
    },
    "newest first, year and month": FRAME[::-1]
    .assign(year=FRAME.date.dt.year, month=FRAME.date.dt.month)
    .drop(columns="date")
    .to_csv(index=False),
}


@pytest.mark.parametrize("variant", SAME)
def test_a_saved_variant_gives_the_clean_result(file, variant):
    assert answer(file(SAME[variant])) == clean_answer()


def test_other_formats_give_the_clean_result(tmp_path):
    FRAME[::-1].set_index("date").to_parquet(tmp_path / "a.parquet")
    FRAME[::-1].to_stata(tmp_path / "a.dta", write_index=False, convert_dates={"date": "tm"})
    with pd.ExcelWriter(tmp_path / "a.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"About": ["a cover sheet"]}).to_excel(book, sheet_name="notes")
        FRAME[::-1].to_excel(book, sheet_name="data", startrow=3, startcol=1, index=False)
    for name in ("a.parquet", "a.dta", "a.XLSX"):
        assert answer(tmp_path / name) == clean_answer()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y\n1\n2\nNA\n4\n5\n", "row 4, column 'y': a value is missing inside the series"),
        ("y\n1\n2\n\n4\n5\n", "row 4, column 'y': this empty row may be a gap"),
        ("Title\n\nt,y\n1,1\n2,n.a.\n3,3\n", "row 5, column 'y': 'n.a.' is not a number"),
        ("y\n1,5\n2,5\n3.5\n", "row 4.*decimal mark of the other rows"),
        ("t;y\n1;1.234\n2;5.678\n3;999\n", "row 2.*give --decimal"),
        ("t,y\n1,1,5\n2,2,5\n", "row 2: 3 fields, but the header has 2"),
        ("year,y\n1990,1\n1991,2\n1993,4\n1994,3\n", "row 4, column 'year': the dates skip a period"),
        ("q,y\n1990q1,1\n1990q3,2\n1990q2,4\n1990q4,3\n", "row 4, column 'q': the dates are out of order"),
        ("d,y\n01/03/2020,1\n02/02/2020,2\n03/01/2020,4\n", "whether the day or the month comes first"),
        ("year,month,y\n1990,Nov,1\n1990,Dec,2\n1991,Feb,4\n", "row 4, column 'year': the dates skip"),
        ("date,y\n199011,1\n199012,2\n199101,4\n199103,3\n", "row 5, column 'date': the dates skip"),
        ("date,y\n2020-01-06,1\n2020-01-13,2\n2020-01-27,4\n", "row 4, column 'date': the dates skip"),
        ("\n".join([*LINES[:9], *LINES[8:]]), "row 10, column 'date': this date is repeated"),
        ("t y z\n1 5 6\n2   7\n3 4 1\n4 2 2\n", "row 3: 2 fields, but the header has 3"),
        ("y,Y ,y\n1,2,3\n", "2 columns named 'y'"),
        ("t,yy\n1,2\n2,3\n", "no column 'y'; did you mean 'yy'"),
        ("y\n1\ninf\n", "row 3"),
        (CLEAN.replace("1990-06-01", "1990-06-31"), "row 7, column 'date': can't read '1990-06-31'.*--rows 8..31"),
        ("", "no rows"),
        ("t,y\n1,\n2,\n", "'y' has none"),
        ("t,y\n1,5%\n2,6%\n3,4%\n", "row 2.*like most of its column; save the column as plain numbers"),
        ("y\nabout 1.5\n2\n3\n", "row 2.*not a number"),
        ("d,y\n2020-01-01,1\n2020-01-02,2\n2020-01-03,3 kg\n", "row 4.*not a number"),
    ],
)
def test_a_doubtful_series_is_refused_with_its_row(file, text, message):
    with pytest.raises(mcsel.InputError, match=message):
        mcsel.select(file(text), "y", model="ar", p=0)


def test_one_column_with_decimal_commas_and_a_stated_mark(file):
    assert mcsel.select(file("y\n1,5\n2,5\n5\n"), "y", model="ar", p=0).coefficients == {
        "ar(0)": {"mean": pytest.approx(3)}
    }
    for mark, mean in ((".", 2.5), (",", 2500)):
        found = mcsel.select(file("t;y\n1;1.500\n2;3.500\n"), "y", model="ar", p=0, decimal=mark)
        assert found.coefficients["ar(0)"]["mean"] == pytest.approx(mean)


def test_incomplete_rows_are_dropped_for_all_candidates_alike_and_said():
    holed = FRAME.assign(x2=FRAME.x2.mask(FRAME.index == 7))
    found, expected = (mcsel.select(frame, "y", ["x1", "x2"], model="regression") for frame in (holed, holed.dropna()))
    pd.testing.assert_frame_equal(found.table, expected.table)
    assert found.notes == ["Dropped 1 row with a missing value, for all models alike."]


def test_least_squares_fits_a_cross_section_whose_years_are_in_no_order():
    cars = FRAME.drop(columns="date").assign(year=1990 + np.arange(30) * 7 % 11)
    fit = mcsel.regress(cars, "y", "x1")
    assert fit.coefficients == mcsel.regress(FRAME, "y", "x1").coefficients and "no verdict" in fit.verdict
    assert (
        mcsel.regress(cars, "y", "x1", method="ml", keep_order=True).rho
        == mcsel.regress(FRAME, "y", "x1", method="ml").rho
    )


def test_forecast_dates_must_follow_the_sample():
    assert len(mcsel.regress(FRAME[:20], "y", "x1", forecast=FRAME[20:][::-1]).forecasts) == 10
    with pytest.raises(mcsel.InputError, match=r"row 1, column 'date': this date doesn't follow"):
        mcsel.regress(FRAME[:20], "y", "x1", forecast=FRAME[21:22])


def test_a_short_forecast_is_dated_by_its_year_and_quarter():
    frame = PLAIN.assign(year=QUARTERS.year, quarter=QUARTERS.quarter)
    for end in (28, 29):
        assert len(mcsel.regress(frame[:27], "y", "x1", forecast=frame[27:end]).forecasts) == end - 27


def test_a_dated_row_without_numbers_is_an_incomplete_observation(file):
    found = mcsel.select(file(text_of(LINES[0], "1989-12-01,,,", ROWS, "1992-07-01,.,.,.")), "y", model="ar", p=0)
    assert found.notes[0] == "Trimmed 2 rows with missing values at the ends of the series."


def test_a_repeated_x_option_adds_a_regressor(file):
    found = cli_json("regress", file(CLEAN), "--y", "y", "--x", "x1", "--x", "x2", "--json")
    assert list(found["coefficients"]) == ["intercept", "x1", "x2"]


FILES = ROOT / "tests" / "files"


@pytest.mark.parametrize("case", json.loads((FILES / "cases.json").read_text()), ids=lambda case: case["file"])
def test_a_downloaded_file_gives_its_values_or_the_option_that_does(case, monkeypatch):
    monkeypatch.chdir(FILES)
    if "refusal" in case:
        with pytest.raises(mcsel.InputError, match=case["refusal"]):
            cli_json(*case["args"])
    if "then" in case or "refusal" not in case:
        found = cli_json(*case["args"], *case.get("then", []))
        coefficients = found["coefficients"][found["chosen"]["bic"]] if "chosen" in found else found["coefficients"]
        assert (found["n"], list(coefficients.values())[-1]) == (case["n"], pytest.approx(case["coefficient"], 1e-6))


ROWS = LINES[1:]
PLAIN = FRAME.drop(columns="date")
SUMS = ",".join(map(str, PLAIN.sum()))
NAMED = PLAIN.set_axis([f"p{i}" for i in range(30)]).rename_axis("name")
ONS = '"Title","y: level, 16 and over",,\n' + LINES[0] + '\nUnit,%,m,\n"Release date",14-05-2024,,\nImportant notes,\n'


def text_of(*parts):
    return "\n".join(line for part in parts for line in ([part] if isinstance(part, str) else part)) + "\n"


def newest_first(**columns):
    return pd.concat([pd.DataFrame(columns), PLAIN], axis=1)[::-1].to_csv(index=False)


QUARTERS = pd.period_range("1990Q1", periods=30, freq="Q")
WEEKS, DAYS = pd.date_range("2020-10-05", periods=30, freq="7D"), pd.bdate_range("2023-12-04", periods=30)
HOURS = pd.date_range("2024-03-30", periods=30, freq="3h")
LAYOUTS = {
    "comments": text_of("# y on x1 and x2", "#", LINES[:9], "# revised in 2020, see y", LINES[9:], "# the end"),
    "a header in a comment": "# made by NumPy\n# " + PLAIN.to_csv(index=False, sep=" "),
    "a column named #": PLAIN.rename_axis("#").to_csv(),
    "units": text_of(LINES[0], ",kg,2015=100,-", ROWS),
    "group names": text_of(",Inputs,,Output", LINES),
    "metadata below the header": ONS + text_of(ROWS),
    "metadata with numbers": text_of("Missing,-999", "Multiplier:,1,1,1", LINES),
    "repeated headers": text_of(LINES[:11], LINES[0], LINES[11:21], LINES[0], LINES[21:]),
    "quoted line breaks": FRAME.assign(**{"a\nremark": 'one, "two"\nthree'}).to_csv(index=False),
    "a title with a line break": '"Table 1\nPrices"\n' + CLEAN,
    "padded quotes": text_of([" , ".join(f'"{cell}"' for cell in line.split(",")) for line in LINES]),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "R's short header, with tabs": NAMED.to_csv(sep="\t", index_label=False),
    "R's short header, with commas": NAMED.to_csv(index_label=False, quoting=2),
    "a Markdown table": text_of(f"| {LINES[0]} |", "|---,---,---,---|", [f"| {r} |" for r in ROWS]).replace(",", "|"),
    "a total and a mean": NAMED.to_csv() + f"Total,{SUMS}\n\nMean,{','.join(map(str, PLAIN.mean()))}\nSource: us\n",
    "bare sums": PLAIN.to_csv(index=False) + SUMS,
    "a total first": text_of("name," + ",".join(PLAIN), f"Total,{SUMS}", NAMED.to_csv(header=False).splitlines()),
    "a total above many empty rows": NAMED.to_csv() + f"Total,{SUMS}\n" + ",,,\n" * 300 + "Source: us\n",
    "a last row named Max": NAMED.rename({"p29": "Max"}).to_csv(),
    "labels like comments": NAMED.rename("#{}".format).to_csv(),
    "starred labels": NAMED.rename({"p3": "*p3", "p29": "Notes"}).to_csv(),
    "World Bank years": newest_first(Time=[f"{1990 + i} [YR{1990 + i}]" for i in range(30)]),
    "decimal years": newest_first(date=np.round(1990 + (np.arange(30) + 0.5) / 12, 3)),
    "October as 1990.1": newest_first(date=FRAME.date.dt.strftime("%Y.%m").astype(float)),
    "unnamed packed months": newest_first(**{"": FRAME.date.dt.strftime("%Y%m")}),
    "a spreadsheet's days": newest_first(date=(FRAME.date - pd.Timestamp("1899-12-30")).dt.days),
    "a year beside its first quarter": newest_first(year=QUARTERS.year, quarter=QUARTERS.strftime("Q%q")),
    "year and period": newest_first(Year=FRAME.date.dt.year, Period=FRAME.date.dt.strftime("M%m")),
    "year, month and day": newest_first(year=DAYS.year, month=DAYS.month, day=DAYS.day),
    "a buoy's clock": newest_first(**{"#YY": HOURS.year, "MM": HOURS.month, "DD": HOURS.day, "hh": HOURS.hour}),
    "date and time": newest_first(date=HOURS.date, time=HOURS.strftime("%H:%M")),
    "a count": newest_first(t=range(1, 31)),
    **{form: newest_first(when=QUARTERS.strftime(form)) for form in ("%Y Q%q", "%Y-Q%q", "Q%q %Y", "%Y:%q")},
    **{form: newest_first(when=FRAME.date.dt.strftime(form)) for form in ("%Y %b", "%Y-%m", "%YM%m", "%B %Y")},
    **{form: newest_first(when=WEEKS.strftime(form)) for form in ("%G-W%V", "%d%b%Y", "%d-%b-%y", "%Y/%m/%d")},
    **{f"daily {form}": newest_first(when=DAYS.strftime(form)) for form in ("%d/%m/%y", "%m/%d/%Y", "%d.%m.%Y")},
    **{form: newest_first(when=HOURS.strftime(form)) for form in ("%Y-%m-%dT%H:%M+02:00", "%d/%m/%Y %H:%M")},
}
LAYOUTS["a year beside its first quarter"] = (
    PLAIN.assign(year=pd.Series(QUARTERS.year, dtype="Int64").where(QUARTERS.quarter == 1), quarter=QUARTERS.quarter)
).to_csv(index=False)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_just_works(file, layout):
    assert answer(file(LAYOUTS[layout])) == clean_answer()


OTHER = FRAME.assign(y=FRAME.y + 1)
PANEL = pd.concat([FRAME.assign(geo="A"), OTHER.assign(geo="B")])
DOUBTS = {
    "codes under the header": (text_of(LINES[0], "Transform:,5,2,1", ROWS), "row 2"),
    "years above months": (text_of(LINES[0], "1990,1,2,3", "1991,2,1,3", ROWS), "row 2"),
    "quarters above months": (
        text_of(LINES[0], "1989-07-01,2,1,3", "1989-10-01,2,1,3", ROWS),
        "row 3.*frequency",
    ),
    "days below months": (text_of(LINES, "1992-06-02,1,2,3", "1992-06-03,2,1,3"), "row 32.*frequency changes"),
    "a second table": (text_of(LINES, "", "Women", LINES[:9]), "row 34.*second table"),
    "a total that doesn't add up": (NAMED.to_csv() + "Total,1,2,3\n", "row 32"),
    "sums under a name": (NAMED.to_csv() + f"World,{SUMS}\n", "row 32"),
    "sums first": (text_of("name," + ",".join(PLAIN), f"EU,{SUMS}", NAMED.to_csv(header=False).splitlines()), "row 2"),
    "words below numbered rows": (PLAIN.to_csv() + "SD,1,2,3\nSkew,0,1,0\n", "row 32"),
    "a maximum": (NAMED.to_csv() + f"Max,{','.join(map(str, PLAIN.max()))}\n", "row 32"),
    "stacked series": (PANEL.to_csv(index=False), "row 32.*repeated"),
    "interleaved series": (PANEL.sort_values(["date", "geo"]).to_csv(index=False), "row 3.*repeated"),
    "a code": (text_of(LINES, "1992-07-01,1,1,-9999"), "row 32"),
    "a stray text": (text_of(LINES, "1992-07-01,?,1,1"), "row 32"),
    "a flagged hole": (text_of(LINES[:5], "1990-04-15,1,1,NA", LINES[5:]), "row 6"),
    "foreign dates": (dated("%B %Y").replace("May", "Mai").replace("October", "Oktober"), "row 6"),
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_a_doubt_is_refused_with_its_row_and_an_option_that_gets_through(file, doubt):
    text, message = DOUBTS[doubt]
    with pytest.raises(mcsel.InputError, match=message) as refusal:
        answer(file(text))
    options = re.findall(r"--(rows|where|na|drop-missing|keep-order)[ =]('[^']*'|[^ ,]*)", str(refusal.value))
    options = [(name, value.replace("COLUMN=VALUE", "geo=A")) for name, value in options]
    answers = []
    for name, value in options:
        flag = name in ("drop-missing", "keep-order")
        with suppress(mcsel.InputError):
            answers.append(answer(file(text), **{name.replace("-", "_"): flag or value.strip("'")}))
    assert clean_answer() in answers, refusal.value


def saved(frame, folder):
    """In every format, with the number of its first row of data."""
    frame = frame.reset_index(drop=True)
    frame.to_csv(folder / "a.csv", index=False)
    frame.to_excel(folder / "a.xlsx", index=False)
    frame.to_parquet(folder / "a.parquet")
    frame.to_stata(folder / "a.dta", write_index=False)
    return [(frame, 1), (folder / "a.parquet", 1), (folder / "a.dta", 1), (folder / "a.csv", 2), (folder / "a.xlsx", 2)]


def assert_close(found, expected):
    """A workbook keeps 15 digits."""
    assert found[0] == expected[0]
    np.testing.assert_allclose(found[1], expected[1], rtol=1e-9)


def test_every_option_works_on_every_format(tmp_path):
    frame = PANEL.assign(wave=np.repeat([1.0, 2.0], 30), revised=PANEL.date.to_numpy()[::-1])
    frame.iloc[7, frame.columns.get_loc("y")] = -999
    expected = answer(FRAME.drop(7), keep_order=True)
    for source, first in saved(frame, tmp_path):
        for pick in ({"rows": f"{first}..{first + 29}"}, {"where": "geo=A"}, {"where": {"wave": 1}}):
            assert_close(answer(source, na=-999, drop_missing=True, time="date", **pick), expected)
        assert_close(answer(source, rows=f"{first + 30}..", time="revised"), answer(OTHER[::-1], keep_order=True))
        with pytest.raises(mcsel.InputError, match=f"row {first + 7}, column 'y'.*--na=-999 "):
            answer(source, where="geo=A")


def test_factors_match_their_indicators_in_every_format(tmp_path):
    dose = np.resize(["None", "low", "high"], 30)
    frame = FRAME.assign(dose=dose, flag=FRAME.x1 > 0)
    indicators = FRAME.assign(**{"dose[high]": dose == "high", "dose[low]": dose == "low", "flag": frame.flag}).astype(
        {"dose[high]": float, "dose[low]": float, "flag": float}
    )
    expected = mcsel.regress(indicators[:28], "y", "dose[high],dose[low],flag", forecast=indicators[28:])
    frame[28:].to_csv(tmp_path / "future.csv", index=False)
    for source, _ in saved(frame[:28], tmp_path):
        fit = mcsel.regress(source, "y", "dose,flag", forecast=tmp_path / "future.csv")
        assert fit.coefficients == pytest.approx(expected.coefficients)
        assert fit.forecasts[1] == pytest.approx(expected.forecasts[1])
    found = mcsel.select(frame, "y", "x1,dose", model="regression", always="dose")
    assert found.table.model.tolist() == ["dose", "x1+dose"]
    with pytest.raises(mcsel.InputError, match=r"row 1, column 'dose': 'huge' is not among the levels"):
        mcsel.regress(frame, "y", "dose", forecast={"dose": ["huge"]})


def test_a_category_of_integers_is_a_factor_in_its_own_order():
    race = pd.Categorical(np.resize([1, 2, 3], 30), [9, 3, 1, 2])
    means = FRAME.y.groupby(np.asarray(race)).mean()
    expected = {"intercept": means[3], "race[1]": means[1] - means[3], "race[2]": means[2] - means[3]}
    assert mcsel.regress(FRAME.assign(race=race), "y", "race").coefficients == pytest.approx(expected)


@pytest.mark.parametrize(
    "values", [["1", "2", "?"], ["?", "?", "2"], ["5%", "6%"], ["a", "b", "#REF!"], "abcdefghijklmnopq"]
)
def test_what_is_no_factor_is_refused(values):
    with pytest.raises(mcsel.InputError, match=r"not a number|no factor"):
        mcsel.regress(FRAME.assign(g=np.resize(list(values), 30)), "y", "g")


def test_a_slip_makes_no_new_level():
    town = ["Zürich", "Bern"] * 15
    fit = mcsel.regress(FRAME.assign(g=["Zu\u0308rich", *town[1:]]), "y", "g")
    assert list(fit.coefficients) == ["intercept", "g[Zürich]"]
    with pytest.raises(mcsel.InputError, match=r"row 30, column 'g': 'BERN' occurs once"):
        mcsel.regress(FRAME.assign(g=[*town[:-1], "BERN"]), "y", "g")


def test_no_observation_is_taken_for_a_summary(file):
    design = "run,a,b,y\nA,-1,-1,-3\nB,1,-1,1\nC,-1,1,-1\nD,1,1,3\nE,-1,-1,-2\nF,1,1,2\n,0,0,0\n"
    assert mcsel.regress(file(design), "y", "a,b").n == 7
    ratings = NAMED.assign(rating=np.resize(["Average", "Good", "Good", "Average", "Average"], 30))
    assert mcsel.regress(file(ratings.to_csv()), "y", "x1").n == 30
    assert mcsel.regress(pd.concat([NAMED, NAMED.sum().to_frame("Total").T]), "y", "x1").n == 31
    assert mcsel.regress(file(NAMED.rename({"p29": "Total"}).to_csv()), "y", "x1", rows="2..31").n == 30


def test_a_real_value_like_a_code_gets_through():
    assert mcsel.regress(FRAME.assign(y=FRAME.y.mask(FRAME.index == 3, 999)), "y", "x1", na="none").n == 30


def test_rows_reach_a_second_table_with_its_own_header(file):
    text = text_of(OTHER.to_csv(index=False).splitlines(), "", FRAME.iloc[:, ::-1].to_csv(index=False).splitlines())
    assert answer(file(text), rows="34..") == clean_answer()


def test_a_stray_quote_swallows_no_rows(file):
    with pytest.raises(mcsel.InputError, match="row 5: a quote opens"):
        answer(file(NAMED.to_csv().replace("p3,", '"p3,').replace("p9,", '"p9,')))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Größe", "°C", "€", "µg/m³", "año", "Œuvre ½"])
def test_no_character_is_replaced(file, encoding, name):
    assert name in mcsel.regress(file(CLEAN.replace("x1", name).encode(encoding)), "y", [name]).coefficients


def test_a_workbook_has_sheets_formulas_and_errors(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    rows = [["x", "y"], *PLAIN[["x1", "y"]].to_numpy().tolist()]
    sheets = {
        "old": rows[:9],
        "new": rows,
        "sum": [*rows, [1, "=A2*2"]],
        "ref": [*rows, ["#REF!"] * 2],
        "bare": rows[:1],
    }
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(row)
    book["new"]["A40"].number_format = "0.0"  # a blank that the file lists
    book["old"].sheet_state = "hidden"
    book.save(path)
    assert (mcsel.regress(path, "y", "x").n, mcsel.regress(path, "y", "x", sheet="old").n) == (30, 8)
    messages = {"sum": "B32.*never computed", "ref": "B32.*#REF!", "bare": "no rows of data", "neu": "did you mean"}
    for title, message in messages.items():
        with pytest.raises(mcsel.InputError, match=message):
            mcsel.regress(path, "y", "x", sheet=title)


@pytest.mark.parametrize(("unit", "frequency"), [("tq", "QS"), ("tm", "MS"), ("td", "D"), ("tw", "7D")])
def test_a_stata_time_variable_counts_its_periods_from_1960(tmp_path, unit, frequency):
    frame = PLAIN.assign(t=pd.date_range("1960-01-01", periods=30, freq=frequency))
    frame[::-1].to_stata(tmp_path / "a.dta", write_index=False, convert_dates={"t": unit})
    expected = mcsel.regress(PLAIN.assign(t=range(30)), "y", "t", method="ml")
    assert mcsel.regress(tmp_path / "a.dta", "y", "t", method="ml").coefficients == expected.coefficients


def test_durbin_watson_gives_a_verdict_only_for_what_may_be_a_series():
    countries = PLAIN.set_axis(["a" * i for i in range(1, 31)]).reset_index()
    holed = PLAIN.assign(y=PLAIN.y.mask(PLAIN.index == 7))
    cars = countries.assign(index=countries["index"] + " 240")
    for frame in (FRAME, PLAIN, PLAIN.assign(name=[f"run {i}" for i in range(30)])):
        assert "5% level" in mcsel.regress(frame, "y", "x1").verdict
    for frame in (PANEL, holed, countries, cars):
        assert "no verdict" in mcsel.regress(frame, "y", "x1").verdict
    assert "5% level" in mcsel.regress(cars, "y", "x1", method="prais_winsten").verdict


@pytest.mark.parametrize("dtype", ["Int64", "Float32", "int64[pyarrow]", "string[python]", "string[pyarrow]", object])
def test_every_kind_of_column_gives_its_numbers_and_is_left_unchanged(dtype):
    frame = PLAIN.assign(g=pd.Series([None, 99, *range(28)], dtype="Int64").astype(dtype))
    before = frame.copy()
    assert read_data(frame, "y", "g", "none", Choices(na=["99"])).sample.x.tolist() == [[list(range(28))]]
    pd.testing.assert_frame_equal(frame, before)


def test_a_wide_table_is_read_and_one_past_a_limit_refused(file):
    values = np.random.default_rng(0).normal(size=(4, 10_002))
    names = [f"v{i}" for i in range(301)]
    remark = "long" * 40_000  # beyond the csv module's own limit on a field
    path = file(text_of(",".join([*names, "remark"]), [",".join(map(str, [*row[:301], remark])) for row in values]))
    np.testing.assert_array_equal(read_data(path, "v0", names[1:], "none").sample.x[0], values.T[1:301])
    with pytest.raises(mcsel.InputError, match="at most 10,000 regressors, not 10,001"):
        mcsel.regress(y=values[:, 0], x=values[:, 1:])
    with pytest.raises(mcsel.InputError, match="too few observations"):
        mcsel.regress(y=values[:, 0], x=values[:, 1:600])
    with pytest.raises(mcsel.InputError, match="at most 500 regressors, not 501"):
        mcsel.regress(y=np.arange(600), x=np.eye(600, 501))


def test_a_long_file_reads_alike_in_its_quoted_and_its_plain_stretches(file):
    rows = [f"{i % 7},{i},word" for i in range(3 * _BATCH)]
    rows[_BATCH - 2] = f'{(_BATCH - 2) % 7},{_BATCH - 2},"a break\nat the end, of a batch"'
    found = read_data(file("\n".join(["y,x,note", *rows, "", ""])), "y", "x", "none")
    np.testing.assert_array_equal(found.sample.x[0, 0], np.arange(len(rows)))
    np.testing.assert_array_equal(found.sample.y[0], np.arange(len(rows)) % 7)
    with pytest.raises(mcsel.InputError, match=f"row {len(rows) + 2}: 4 fields, but the header has 3"):
        read_data(file("\n".join(["y,x,note", *rows, "1,2,3,4"])), "y", "x", "none")
