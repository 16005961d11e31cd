import json
import sys
from typing import NamedTuple

import pytest
from hypothesis import settings

from lautomata.cli.app import main

# The first example may have to compile a kernel.
settings.register_profile("project", deadline=None, derandomize=True, max_examples=40, database=None)
settings.load_profile("project")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command line in this process."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["lautomata", *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run
