import json
import os
import shutil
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


@pytest.fixture(scope="session")
def chromium():
    """A headless browser, kept off the network. The variable CHROMIUM can give its path."""
    playwright = pytest.importorskip("playwright.sync_api", reason="the tests of pages need Playwright")
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("the tests of pages need a browser: put chromium on PATH, or its path in CHROMIUM")
    flags = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=[*flags.split(), "--disable-sync"])


@pytest.fixture
def open_report(chromium):
    """Open a report and return Playwright's page, once every figure is drawn.

    The test fails if the page logs an error, opens a dialog or asks for any other file.
    """
    context, faults = chromium.new_context(viewport={"width": 1280, "height": 900}, offline=True), []

    def visit(path):
        page, address = context.new_page(), path.resolve().as_uri()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda request: request.url != address and faults.append(f"request: {request.url}"))
        page.goto(address)
        page.wait_for_selector("body[data-drawn]", timeout=60_000)
        return page

    yield visit
    context.close()
    assert not faults
