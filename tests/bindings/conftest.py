from pathlib import Path

import pytest
from support.program import GRAPNEL


@pytest.fixture(scope="session")
def build():
    folder = Path(GRAPNEL).parent
    if "GRAPNEL_SANITIZE:BOOL=ON" in (folder / "CMakeCache.txt").read_text():
        pytest.skip("an interpreter cannot load a sanitizer build")
    return folder
