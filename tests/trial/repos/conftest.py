import tempfile

import pytest

from tests.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo.begun(tmp_path / "app", sandbox=False)


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """No test may leave a copy behind."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield folder
    assert list(folder.iterdir()) == []
