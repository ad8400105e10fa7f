"""Real browsers, and small tables to report on."""

import datetime
import shutil
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pytest
from report import firefox

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=_QUIET, chromium_sandbox=False
        )


@pytest.fixture
def opened(browser):
    """Opens a file once it has drawn. Any request, or any console message, fails the test."""
    context, complaints = browser.new_context(has_touch=True), []

    def open_page(path, width=1280, dark=False):
        page = context.new_page()
        page.emulate_media(color_scheme="dark" if dark else "light")
        page.on("request", lambda sent: sent.url == path.as_uri() or complaints.append(sent.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        return _drawn(page, path, width)

    yield open_page
    context.close()
    assert complaints == []


@pytest.fixture(scope="module")
def firefox_tabs(tmp_path_factory):
    """A tab for each theme, started when it is first asked for, and what their consoles said."""
    pytest.importorskip("websockets")
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("Firefox is not installed")
    tabs, complaints = {}, []
    with ExitStack() as stack:

        def tab(dark):
            if dark not in tabs:
                launch = firefox.launched(program, tmp_path_factory.mktemp("ff"), dark, complaints)
                tabs[dark] = stack.enter_context(launch)
            return tabs[dark]

        yield tab, complaints


@pytest.fixture
def opened_in_firefox(firefox_tabs):
    tab, complaints = firefox_tabs
    complaints.clear()
    yield lambda path, width=1280, dark=False: _drawn(tab(dark), path, width)
    assert complaints == []


@pytest.fixture(params=["opened", "opened_in_firefox"], ids=["chromium", "firefox"])
def visit(request):
    """Opens a file in each browser in turn. Firefox has one tab, so use one page at a time."""
    return request.getfixturevalue(request.param)


def _drawn(page, path, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(path.as_uri())
    page.wait_for_function("document.body.dataset.ready")
    return page


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Writes a model's page, and gives its path."""

    def write(model):
        path = tmp_path_factory.mktemp("page") / "page.html"
        model.report(path)
        return path

    return write


@pytest.fixture
def shown(opened, tmp_path):
    """Opens a model's page."""

    def show(model, width=1280):
        model.report(tmp_path / "page.html")
        return opened(tmp_path / "page.html", width)

    return show


@pytest.fixture(scope="module")
def wave():
    random = np.random.default_rng(3)
    x = random.uniform(2, 12, 40)
    return x, np.sin(0.6 * x) + random.normal(0, 0.2, len(x))


@pytest.fixture(scope="module")
def mixed():
    """A number, a category and a date, of which the number matters most."""
    random = np.random.default_rng(4)
    size, days = random.uniform(0, 3, 120), random.integers(0, 900, 120)
    kind = random.choice(["oak", "ash", "elm"], 120)
    start = datetime.date(2020, 1, 1)
    return pa.table(
        {
            "day": [start + datetime.timedelta(int(day)) for day in days],
            "kind": kind,
            "size": size,
            "y": size**2 + 2 * (kind == "oak") + days / 900 + random.normal(0, 0.2, 120),
        }
    )
