"""A participant in Debian's Firefox, driven through the WebDriver BiDi protocol, which needs no driver program.

Playwright sends commands that this Firefox does not know.
"""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace

from browser import CARD_MM, WATCH_CANVAS, Visitor, installed
from desktop import until
from websockets.sync.client import connect

SCREEN = (1366, 768)
PATIENCE_S = 120
HAS_A_MOUSE = 6
"""Firefox's code for a fine pointer that can hover. With no display, it would find no pointer."""
PREFERENCES = {"ui.allPointerCapabilities": HAS_A_MOUSE, "network.dns.disabled": True, "network.proxy.type": 0}
WEBDRIVER_KEYS = {"\n": "\ue006", "ArrowLeft": "\ue012", "ArrowRight": "\ue014"}
FIND_BUTTON = "(name) => [...document.querySelectorAll('button')].find((button) => button.innerText === name)"


@contextmanager
def launched_firefox(profile):
    """Start Firefox with a new profile in the given folder, and give a tab."""
    program = installed("firefox-esr")
    profile.mkdir()
    lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("".join(lines))
    screen = {"MOZ_HEADLESS_WIDTH": str(SCREEN[0]), "MOZ_HEADLESS_HEIGHT": str(SCREEN[1])}
    command = [program, "--headless", "--remote-debugging-port=0", "--profile", profile]
    log = profile / "log.txt"
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | screen)
    try:
        address = until(lambda: re.search(r"listening on (ws://\S+)\n", log.read_text()))[1]
        with connect(f"{address}/session", proxy=None, open_timeout=PATIENCE_S, ping_interval=None) as channel:
            yield FirefoxTab(channel)
    finally:
        process.terminate()
        process.wait()


class FirefoxTab:
    """Has the few methods of Playwright's page that `Visitor` and `AtBrowser` use."""

    def __init__(self, channel):
        self.channel = channel
        self.numbers = count()
        self.errors = []
        self.mouse = SimpleNamespace(click=self.click)
        self.keyboard = SimpleNamespace(type=self.type)
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.send("script.addPreloadScript", functionDeclaration=f"() => {{{WATCH_CANVAS}}}")
        self.context = self.send("browsingContext.create", type="tab")["context"]  # The first tab has no focus.

    def send(self, method, **parameters):
        """Send a command and return its result, noting any errors that the page reports in the meantime."""
        self.channel.send(json.dumps({"id": next(self.numbers), "method": method, "params": parameters}))
        while (message := json.loads(self.channel.recv(PATIENCE_S)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, link):
        self.send("browsingContext.navigate", context=self.context, url=link, wait="complete")

    def evaluate(self, function, argument=None):
        call = f"(async () => ({function})({json.dumps(argument)}))()"
        # Firefox may never reply if a script throws, so an error comes back as a value.
        expression = f"{call}.then((value) => ({{value}}), (error) => ({{error: `${{error}}`}})).then(JSON.stringify)"
        reply = self.send("script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True)
        outcome = json.loads(reply["result"]["value"])
        assert "error" not in outcome, outcome
        return outcome.get("value")

    def click(self, x, y):
        move = {"type": "pointerMove", "x": round(x), "y": round(y)}
        self._perform("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def type(self, keys):
        actions = []
        for key in keys:
            value = WEBDRIVER_KEYS.get(key, key)
            actions += [{"type": "keyDown", "value": value}, {"type": "keyUp", "value": value}]
        self._perform("key", actions)

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])


class FirefoxVisitor(Visitor):
    """One person at a `FirefoxTab`."""

    def __init__(self, tab, link):
        self.page = tab
        self.size = SCREEN
        self.ratio = 1
        self.px_per_mm = 4.4
        self._last_x = 0
        tab.goto(link)

    def press(self, name):
        self.until(FIND_BUTTON, name)
        self.page.evaluate(f"(name) => ({FIND_BUTTON})(name).scrollIntoView(false)", name)
        self.click(*self.page.evaluate(f"(name) => ({FIND_BUTTON})(name).getBoundingClientRect()", name).values())

    def begin(self, has_bars=False):
        self.press("Continue in full screen")
        if has_bars:
            self.match_card("Hold a bank card")
            self.match_card("once more")

    def match_card(self, instruction):
        """Click on the slider, and then reach the card's width with the arrow keys."""
        self.sees(instruction)
        self.click(*self.page.evaluate("() => document.querySelector('input').getBoundingClientRect()").values())
        width = self.page.evaluate("() => document.querySelector('input').valueAsNumber")
        steps = round(CARD_MM * self.px_per_mm) - width
        key = "ArrowRight" if steps > 0 else "ArrowLeft"
        self.page.type([key] * abs(steps))
        self.press("It matches")

    def exit_link(self):
        self.sees("Return to the recruitment site")
        return self.page.evaluate("() => document.querySelector('#page a').href")
