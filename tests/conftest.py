import os
import signal
from pathlib import Path

import pytest

from dialogue_kit import runtime

runtime.start()
# A shell's background job inherits an ignored Ctrl-C, which several tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=["blocks", "dense"])
def form(request, monkeypatch):
    """The test runs in each form of attention."""
    monkeypatch.setattr(runtime, "dense_form", lambda: request.param == "dense")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora."""
    folder = os.environ.get("DIALOGUE_CORPORA")
    if not folder:
        pytest.skip("needs the real corpora: set DIALOGUE_CORPORA to their folder")
    return Path(folder).resolve()
