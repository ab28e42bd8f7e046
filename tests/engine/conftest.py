import pytest

from streampunct.engine.model import open_engines


@pytest.fixture(scope="module")
def engines():
    return open_engines(["en", "vi", "zh"], "auto")
