import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_data():
    folder = os.environ.get("EHRLENS_TEST_DATA")
    if not folder:
        pytest.skip("EHRLENS_TEST_DATA does not name the folder with the MIMIC demos")
    return Path(folder).resolve()
