import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))

import network
import pytest


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own_on_a_sound_network(tmp_path, monkeypatch):
    if not network.LOGIN:
        pytest.skip("these tests run under tests/hosts/on-hosts")
    monkeypatch.chdir(tmp_path)
    yield
    network.mend()
