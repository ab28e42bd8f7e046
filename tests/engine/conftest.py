import pytest

from streampunct.engine.model import open_engine


@pytest.fixture(scope="module")
def engines():
    return {lang: open_engine(lang) for lang in ("en", "vi", "zh")}
