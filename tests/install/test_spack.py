"""Runs the Spack recipe on a stand-in for Spack, and gives its arguments to the real CMake."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

ROOT = Path(__file__).resolve().parents[2]
RECIPE = ROOT / "packaging/spack_repo/windward/packages/windward/package.py"


class Spec(dict):
    def __init__(self, words):
        super().__init__(mpi=SimpleNamespace(mpicxx=os.environ.get("MPICXX", "mpicxx")))
        self.words = words.split()
        cards = self.words[-1].partition("cuda_arch=")[2]
        self.variants = {"cuda_arch": SimpleNamespace(value=cards.split(","))} if cards else {}

    def satisfies(self, word):
        return word in self.words


class CMakePackage:
    def __init__(self, words):
        self.spec = Spec(words)

    def define(self, name, value):
        if isinstance(value, bool):
            return f"-D{name}:BOOL={'ON' if value else 'OFF'}"
        return f"-D{name}:STRING={value if isinstance(value, str) else ';'.join(value)}"

    def define_from_variant(self, name, variant):
        assert self.spec.satisfies(f"+{variant}") or self.spec.satisfies(f"~{variant}")
        return self.define(name, self.spec.satisfies(f"+{variant}"))


@pytest.fixture
def recipe(monkeypatch):
    systems = "spack_repo.builtin.build_systems"
    monkeypatch.setitem(sys.modules, "spack.package", Mock())
    monkeypatch.setitem(sys.modules, f"{systems}.cmake", Mock(CMakePackage=CMakePackage))
    monkeypatch.setitem(sys.modules, f"{systems}.cuda", Mock(CudaPackage=object))
    return runpy.run_path(str(RECIPE))["Windward"]


def configure(package, folder):
    line = ["cmake", "-S", ROOT, "-B", folder, *package.cmake_args()]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "were not used" not in done.stderr
    assert "downloading" not in done.stdout
    return done.stdout


def test_it_builds_this_clone(recipe):
    assert recipe.git == ROOT.as_uri()


def test_variants_that_are_off_stay_off(recipe, tmp_path):
    said = configure(recipe("~netcdf ~cuda"), tmp_path)
    assert "CPU-only" in said
    assert "cannot read classic netCDF" in said


def test_the_cards_asked_for_are_compiled_for(recipe, tmp_path):
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not on the PATH")
    assert ", for 80;90\n" in configure(recipe("+netcdf +cuda cuda_arch=80,90"), tmp_path)


def test_no_cards_means_the_default_ones(recipe):
    assert "ARCHITECTURES" not in " ".join(recipe("+netcdf +cuda cuda_arch=none").cmake_args())
