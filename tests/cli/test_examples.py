"""The examples give what the program gives."""

import numpy as np
import pytest
from harness import run, snapshots, windward

pytestmark = pytest.mark.any_backend


@pytest.mark.gpu_only
@pytest.mark.parametrize(("ranks", "threads"), [(1, 1), (2, 3)])
def test_the_one_page_program_has_the_same_bits(ranks, threads):
    done = windward(threads, "field.bin", program="example_advect", ranks=ranks)
    assert "the serial one" in done.stdout
    # Cells of size 1 and a step of 1 make the speeds Courant numbers.
    run(
        "grid={cells=[512,384],upper=[512,384]}",
        "initial.q=(x/512) * (1 - x/512) * (y/384) * (1 - y/384)",
        *("velocity={x=0.4375,y=0.3125}", "time={dt=1,steps=200}"),
    )
    assert np.fromfile("field.bin").tobytes() == snapshots()[-1].tobytes()


def test_the_coupled_model_has_one_digest_on_any_ranks():
    outputs = {windward(program="example_coupled", ranks=ranks).stdout for ranks in (1, 3)}
    assert len(outputs) == 1
    assert "Digest" in outputs.pop()
