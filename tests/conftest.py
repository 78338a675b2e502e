import pytest
from streamlit.runtime.scriptrunner import script_runner

from tests.live import chromium


@pytest.fixture(autouse=True)
def keras_left_alone(monkeypatch):
    """Other tests import Keras into this process, and Streamlit would reset it after every run."""
    monkeypatch.setattr(script_runner, "_clean_problem_modules", lambda: None)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched
