"""The examples in the docs, and the shipped experiments."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, blocks, cli
from typer.main import get_command
from typer.testing import CliRunner

import mcsel
from mcsel.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "experiments", tmp_path / "experiments")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, text in blocks(page, "sh", "python", "yaml"):
        if file := re.match(r"# (\w+\.(yaml|py))\n", text):
            (tmp_path / file[1]).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(text, names)
        else:
            for line in text.splitlines():
                program, *arguments = shlex.split(line.split(" > ")[0], comments=True)
                result = CliRunner().invoke(app, arguments, catch_exceptions=False)
                assert (program, result.exit_code) == ("mcsel", 0), result.output


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "results" / "README.md"], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme, *manual = PAGES
    assert [page.name for page in manual if f"(docs/{page.name})" not in readme.read_text(encoding="utf-8")] == []


def fields_in(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from fields_in(part)


def test_the_manual_names_every_field_and_option():
    names = set(fields_in(json.loads((ROOT / "mcsel" / "spec.schema.json").read_text(encoding="utf-8"))))
    for command in get_command(app).commands.values():
        for option in command.params:
            if option.param_type_name == "option":
                names.update(option.secondary_opts or option.opts)  # a flag that is on by default goes by --no-...
    manual = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    code = " ".join(re.findall(r"(?s)```.*?```|``.*?``|`.*?`", manual))
    assert {"lambda_min_ratio", "--max-n", "--no-mean"} <= names
    assert names - set(re.findall(r"[\w-]+", code)) == set()


@pytest.mark.parametrize("path", sorted((ROOT / "experiments").glob("*.yaml")), ids=lambda path: path.stem)
def test_a_shipped_experiment_opens_with_its_question_and_runs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert re.match(r"# .*\?\n", mcsel.new(path.stem).read_text())
    assert mcsel.run(path.name, replications=16).folder.resolve() == tmp_path / "results" / path.stem
    assert f"## {path.stem}\n" in (ROOT / "results" / "README.md").read_text(encoding="utf-8")
    with pytest.raises(mcsel.InputError, match="exists already"):
        mcsel.new(path.stem)


def test_the_main_job_prints_its_table_and_says_what_it_reused(tmp_path):
    first, second = (cli("run", ROOT / "experiments" / "r_study.yaml", cwd=tmp_path) for _ in range(2))
    assert first.stdout == second.stdout and "0.73 (0.04)" in first.stdout
    assert "Computed 600 replications and reused 0" in first.stderr and "reused 600" in second.stderr


def test_help_loads_no_numerical_library():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mcsel", "--help"], capture_output=True, text=True
    )
    assert "dw-bounds" in result.stdout and "typer" in result.stderr
    assert not re.search("numpy|numba|pandas", result.stderr)


def test_fuzzed_specs_run_or_are_refused():
    pytest.importorskip("resource")
    result = subprocess.run([sys.executable, ROOT / "tests" / "fuzz.py", "400"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
