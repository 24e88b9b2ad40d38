from pathlib import Path

import pytest

KEPT = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.json"))
assert KEPT


@pytest.fixture(scope="module", params=KEPT, ids=[folder.name for folder in KEPT])
def release(request):
    """The folder that scripts/keep-release made."""
    return request.param
