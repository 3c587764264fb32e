"""Compiling and caching kernels, and the normals."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
import yaml

import mcsel
from mcsel.numerics import kernel_cache
from mcsel.numerics.kernels import numba_private
from mcsel.numerics.kernels.compile import Flags1, IndexOut2, inner, kernel
from mcsel.numerics.kernels.plain_arrays import floats
from mcsel.numerics.kernels.ziggurat import standard_normal


def count(flags: Flags1, out: IndexOut2) -> None:
    for flag in flags:
        out[0, 0] += flag


def compiles():
    """Whether a new process would have to compile `count`, which must work either way."""
    out = np.zeros((1, 1), np.int64)
    with numba.core.event.install_recorder("numba:compile") as recorder:
        kernel(count)(np.array([True, False, True]), out)
    assert out[0, 0] == 2
    return bool(recorder.buffer)


@pytest.fixture
def cached(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel_cache, "user_cache_path", lambda name: tmp_path)
    assert compiles() and not compiles()
    (file,) = (tmp_path / "kernels").iterdir()
    return file


def test_a_damaged_cache_is_compiled_again(cached):
    whole = cached.read_bytes()
    middle = len(whole) // 2
    one_bit_wrong = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for damaged in (b"", whole[:middle], one_bit_wrong):
        cached.write_bytes(damaged)
        assert compiles() and not compiles()
    cached.unlink()
    cached.mkdir()
    assert compiles()
    assert list(cached.parent.iterdir()) == [cached]


def test_each_cpu_and_numba_has_its_own_cache(cached, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("numba.core.codegen.CPUCodegen.magic_tuple", lambda self: "another CPU")
        assert compiles()
    (other,) = set(cached.parent.iterdir()) - {cached}
    with monkeypatch.context() as patch:
        patch.setattr("numba.__version__", "another")
        assert compiles()
    assert not compiles()
    other.replace(cached)
    assert compiles()


def test_an_edit_outdates_the_kernels_that_reach_it_and_no_others(tmp_path, monkeypatch):
    sources = {
        "a": "from mcsel.numerics.kernels.b import f",
        "b": "from mcsel.numerics.kernels import (\n    c,\n)",
        "c": "import mcsel.numerics.kernels.b",
        "d": "",
    }

    def keys(folder, **edits):
        folder.mkdir()
        monkeypatch.setattr(kernel_cache, "KERNELS", folder)
        for name, source in sources.items():
            (folder / f"{name}.py").write_text(source + edits.get(name, ""))
        return {name: kernel_cache.source_key(folder / f"{name}.py") for name in sources}

    before = keys(tmp_path / "before")
    for edited, outdated in (("a", "a"), ("c", "abc"), ("d", "d")):
        after = keys(tmp_path / edited, **{edited: "\nX = 1"})
        assert [name for name in sources if after[name] != before[name]] == list(outdated)


@pytest.mark.parametrize("bits", [np.random.PCG64, np.random.Philox])
def test_the_normals_are_numpys_to_the_last_bit(bits):
    ours, theirs = np.random.Generator(bits(7)), np.random.Generator(bits(7))
    assert ours.integers(9, dtype=np.int32) == theirs.integers(9, dtype=np.int32)  # leaves half a word over
    for size in (0, *[1] * 2000, 4_000_000):  # single draws end on every path
        values = standard_normal(ours, size)
        assert values.tobytes() == theirs.standard_normal(size).tobytes()
    assert (values > 3.66).sum() > 400 and (values < -3.66).sum() > 400  # both of the ziggurat's tails
    assert (
        ours.integers(2**30, size=5, dtype=np.int32).tolist() == theirs.integers(2**30, size=5, dtype=np.int32).tolist()
    )


def test_only_one_file_imports_numbas_private_parts():
    documented = {"numba", "numba.types", "numba.core.cgutils", "numba.core.event"}
    users = set()
    for file in Path(mcsel.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom) and getattr(node, "module", None) != "numba.extending":
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = {prefix + alias.name for alias in node.names}
                if any(name.startswith("numba") for name in names - documented):
                    users.add(file.name)
    assert users == {"numba_private.py"}


def test_compiling_leaves_numba_as_it_was(cached):
    assert numba.config.OPT == 3
    assert numba.core.types.functions.BaseFunction.get_call_type.__module__.startswith("numba")


def test_the_passes_that_kernels_skip_are_numbas_and_are_skipped():
    def passes(function):
        with numba.core.event.install_recorder("numba:run_pass") as recorder:
            function.compile((numba.float64,))
        return {event.data["name"].split()[0] for _, event in recorder.buffer}

    assert passes(numba.njit(lambda x: x)) - passes(inner(lambda x: x)) == numba_private._IDLE_PASSES


def test_a_callee_is_compiled_once_for_all_literals():
    twice = inner(lambda value: 2 * value)
    assert numba.njit(lambda: twice(1) + twice(2))() == 6
    assert len(twice.signatures) == 1


def test_new_arrays_are_aligned_and_a_view_keeps_them_alive():
    @numba.njit
    def second_row():
        block = floats((2, 8))
        block[1, 3] = 5.0
        return block[1]

    rows = [second_row() for _ in range(50)]
    assert len({row.ctypes.data for row in rows}) == 50
    assert all(row.ctypes.data % 64 == 0 and row.tolist() == [0, 0, 0, 5, 0, 0, 0, 0] for row in rows)


def run_with(tmp_path, spec, **environment):
    (tmp_path / "spec.yaml").write_text(yaml.safe_dump(spec))
    line = [sys.executable, "-m", "mcsel", "run", "spec.yaml", "--out", "out", "--workers", "1"]
    return subprocess.run(line, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)


STUDY = {
    "n": 30,
    "replications": 200,
    "dgp": {"kind": "polynomial", "coefficients": [1, 1, 0.3]},
    "candidates": {"kind": "polynomial", "degree": "0..4"},
    "criteria": ["aic"],
}


def test_a_cpu_without_wide_vectors_chooses_the_same_models(tmp_path, run):
    generic = run_with(tmp_path, STUDY, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="")
    assert generic.returncode == 0, generic.stderr
    theirs, ours = mcsel.load(tmp_path / "out"), run(STUDY)
    assert theirs.selection.equals(ours.selection)
    assert np.allclose(theirs.prediction.loss, ours.prediction.loss, rtol=1e-10)


def test_loading_kernels_leaves_the_compiler_unimported(tmp_path, run):
    run(STUDY)
    loaded = run_with(tmp_path, STUDY, PYTHONPROFILEIMPORTTIME="1")
    assert loaded.returncode == 0 and "numba.core" in loaded.stderr and "numba.np.linalg" not in loaded.stderr


def test_without_the_compiler_there_is_a_plain_message(tmp_path):
    refused = run_with(tmp_path, STUDY, NUMBA_DISABLE_JIT="1")
    assert refused.returncode and "unset NUMBA_DISABLE_JIT" in refused.stderr and "Traceback" not in refused.stderr
