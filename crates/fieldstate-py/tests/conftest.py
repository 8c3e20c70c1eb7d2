import os

import pytest

os.environ.setdefault("FIELDSTATE_VALIDATION", "1")
pytest.register_assert_rewrite("helpers")


@pytest.fixture(autouse=True)
def in_a_folder_and_validated(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    yield
    assert "Vulkan validation" not in capfd.readouterr().err


@pytest.fixture
def without_validation(monkeypatch):
    """For devices on several threads at once, which the layer of Debian 12 is not safe for, and for very many."""
    monkeypatch.setenv("FIELDSTATE_VALIDATION", "0")
