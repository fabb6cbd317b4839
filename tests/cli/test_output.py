"""The result file, as other programs see it."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray
from harness import report, run, windward, write_deck


@pytest.mark.parametrize("ranks", [1, 3])
def test_xarray_opens_it_with_named_dimensions(ranks):
    run(
        *("grid={cells=[5,3],lower=[1,0],upper=[2,6]}", "initial.q=x + 100*y", "output.every=8"),
        ranks=ranks,
    )
    with xarray.open_dataset("out.h5") as data:
        assert data.q.dims == ("time", "y", "x")
        assert data.mass.dims == data.step.dims == ("time",)
        assert data.step.values.tolist() == [0, 8, 16, 20]
        assert data.x.values == pytest.approx([1.1, 1.3, 1.5, 1.7, 1.9])
        assert data.y.values.tolist() == [1, 3, 5]
        assert np.allclose(data.q[0], 100 * data.y + data.x, rtol=1e-15)
        assert (data.status, data.format_version) == ("ok", 3)
        assert "x + 100*y" in data.deck
        assert data.windward_version


@pytest.mark.parametrize(
    ("cells", "names"), [("[4]", ("time", "x")), ("[4,1,2]", ("time", "z", "y", "x"))]
)
def test_other_dimensions(cells, names):
    run(f"grid.cells={cells}", "velocity.y=")
    with xarray.open_dataset("out.h5") as data:
        assert data.q.dims == names


def test_many_uneven_parallel_writes_read_back_exactly():
    many = ("grid.cells=[301,97]", "output.every=1", "time.steps=70")
    run(*many)
    os.rename("out.h5", "serial.h5")
    run(*many, ranks=3, flags=["--workers", 2, "--split", "3,2"])
    with h5py.File("out.h5") as parallel, h5py.File("serial.h5") as serial:
        assert list(parallel) == list(serial)
        for name in serial:
            assert parallel[name][:].tobytes() == serial[name][:].tobytes()


def test_zeros_are_stored_as_plus_zero():
    run("initial.q=-0.0*x")
    with h5py.File("out.h5") as file:
        assert not np.signbit(file["q"][:]).any()


def test_the_default_name_is_the_decks_in_the_working_folder():
    os.mkdir("decks")
    windward("run", write_deck(name="decks/a.b.toml"))
    assert Path("a.b.h5").exists()


def test_a_deck_of_nearly_a_mebibyte_is_stored_whole():
    with h5py.File("in.h5", "w") as file:
        file["q"] = np.ones((23, 37))
    name = "/" * 900_000 + "q"
    text = (
        Path(write_deck()).read_text().replace('q = "', f'q = {{file="in.h5", dataset="{name}"}} #')
    )
    run(deck=write_deck(text), ranks=2)
    assert report("verify", "out.h5")["status"] == "ok"


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "i2", "u1"])
def test_an_array_of_any_type_and_order_is_the_initial_field(dtype):
    values = np.random.default_rng(1).integers(0, 200, (23, 37))
    with h5py.File("in.h5", "w") as file:
        file["q"] = values.astype(dtype)[None]
        file["group/turned"] = values.astype(dtype).T
    for array in ("dataset='q'", "dataset='group/turned',axes=['x','y']"):
        run(f"initial.q={{file='in.h5',{array}}}", flags=["--workers", 4, "--split", "2,2"])
        with h5py.File("out.h5") as file:
            assert np.array_equal(file["q"][0], values)
