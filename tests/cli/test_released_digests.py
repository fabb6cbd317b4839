"""Uniform flow and the donor cell keep their bits. The digests are those of earlier releases."""

import pytest
from harness import run

pytestmark = pytest.mark.any_backend

# Without functions, whose last bits depend on the maths library.
FIELD = ("grid.cells=[19,13,11]", "initial.q=x*y - z*z + (x > 0.4)", "time.steps=7")
FLOWS = {
    "periodic": ["velocity={x=0.61,y=-0.37,z=0.2}"],
    "edges": ["velocity={x=0.61,y=-0.37,z=0.2}", "boundary={x='open',y='wall',inflow=0.3}"],
    "factor": ["velocity={x=0.61,y=-0.37,factor='1-9*t'}", "time.dt=0.03"],
    "varying": ["velocity={x='y-x*x',y='0.6-z',z='x*z-0.2'}", "boundary={x='open',y='wall'}"],
}
DIGESTS = {
    ("upwind", "periodic"): "330015e24590cd19",
    ("upwind", "edges"): "7fed20def48d8486",
    ("upwind", "factor"): "000fcadc57aa7083",
    ("upwind", "varying"): "7d93ac1ec223911c",
    ("minmod", "periodic"): "c20eb642c94d32be",
    ("mc", "periodic"): "94e75fa2e4b54f9b",
    ("vanleer", "periodic"): "80360c0996b80e7a",
    ("superbee", "periodic"): "533c7f5bd8585f85",
    ("ultimate5", "periodic"): "07e6223ac2044bac",
    ("mp5", "periodic"): "fe2a5b49f0f18cbe",
}


@pytest.mark.parametrize(("scheme", "flow"), DIGESTS)
def test_a_digest_is_kept(scheme, flow):
    assert run(*FIELD, *FLOWS[flow], f"scheme.name={scheme}")["digest"] == DIGESTS[scheme, flow]
