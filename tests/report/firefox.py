"""Drive Firefox over WebDriver BiDi, with the few methods of Playwright's page that the tests use.

Playwright drives only its own build of Firefox, and not the one that a system installs.
"""

import base64
import itertools
import json
import re
import subprocess
import time
from contextlib import contextmanager

_PATIENCE = 60


@contextmanager
def launched(program, profile, dark, complaints):
    from websockets.sync.client import connect

    scheme = f'user_pref("layout.css.prefers-color-scheme.content-override", {int(not dark)});\n'
    (profile / "user.js").write_text(scheme)
    command = [program, "--headless", "--offline", "--no-remote", "--profile", str(profile)]
    log = profile / "log.txt"
    with open(log, "w") as stream:
        process = subprocess.Popen(
            [*command, "--remote-debugging-port", "0"], stdout=stream, stderr=stream
        )
    try:
        address = _waited(lambda: re.search(r"ws://127\.0\.0\.1:\d+(?=\s)", log.read_text()))[0]
        with connect(f"{address}/session", max_size=None, proxy=None) as socket:
            yield FirefoxPage(socket, complaints)
    finally:
        process.terminate()
        process.wait()


def _waited(look):
    deadline = time.monotonic() + _PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "Firefox took too long"
        time.sleep(0.05)
    return found


class FirefoxPage:
    """One tab. Whatever its console says goes to `complaints`."""

    def __init__(self, socket, complaints):
        self._socket, self._ids, self._complaints = socket, itertools.count(), complaints
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        sent = next(self._ids)
        self._socket.send(json.dumps({"id": sent, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(_PATIENCE))).get("id") != sent:
            self._complaints.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def set_viewport_size(self, size):
        self._send("browsingContext.setViewport", context=self._context, viewport=size)

    def evaluate(self, expression):
        reply = self._send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify((await ({expression})) ?? null))()",
            target={"context": self._context},
            awaitPromise=True,
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def wait_for_function(self, expression):
        _waited(lambda: self.evaluate(f"Boolean({expression})"))

    def inner_text(self, selector):
        return self.evaluate(f"{_element(selector)}.innerText")

    def fill(self, selector, value):
        self.evaluate(f"{_element(selector)}.value = {json.dumps(value)}")
        for event in "input", "change":
            self.evaluate(f"{_element(selector)}.dispatchEvent(new Event('{event}'))")

    select_option = fill

    def hover(self, selector, *further):
        self.evaluate(f"{_element(selector)}.scrollIntoView({{block: 'center'}})")
        box = self.evaluate(f"{_element(selector)}.getBoundingClientRect()")
        x, y = round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)
        steps = [{"type": "pointerMove", "x": x, "y": y}, *further]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        self._send("input.performActions", context=self._context, actions=[mouse])

    def click(self, selector):
        self.hover(
            selector, *({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        )

    def pdf(self):
        return base64.b64decode(self._send("browsingContext.print", context=self._context)["data"])


def _element(selector):
    return f"document.querySelector({json.dumps(selector)})"
