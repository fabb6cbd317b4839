"""What the release of format 1 computed, which later ones must too. The digests are its own."""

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
    ("minmod", "edges"): "decdbf1593949bdb",
    ("minmod", "factor"): "ff91493fb0fd95a8",
    ("minmod", "varying"): "3455baa5036c2952",
    ("mc", "periodic"): "94e75fa2e4b54f9b",
    ("mc", "edges"): "a8df1367ee83757a",
    ("mc", "factor"): "58294137d870b636",
    ("mc", "varying"): "dc28e2a3993685da",
    ("vanleer", "periodic"): "80360c0996b80e7a",
    ("vanleer", "edges"): "33cf9823a803dd75",
    ("vanleer", "factor"): "05b25f5e12e89567",
    ("vanleer", "varying"): "27d83e6b2c92b27b",
    ("superbee", "periodic"): "533c7f5bd8585f85",
    ("superbee", "edges"): "fa5585342d50539c",
    ("superbee", "factor"): "1618f8d51585fdd5",
    ("superbee", "varying"): "1c757502f6b36ca0",
}


@pytest.mark.parametrize(("scheme", "flow"), DIGESTS)
def test_a_digest_is_kept(scheme, flow):
    settings = [*FIELD, *FLOWS[flow], f"scheme.name={scheme}"]
    if flow == "varying" and scheme != "upwind":
        assert run(*settings)["digest"] != DIGESTS[scheme, flow]
        settings.append("scheme.splitting=fixed")
    assert run(*settings)["digest"] == DIGESTS[scheme, flow]
