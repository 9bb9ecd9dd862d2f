"""Drives headless Chromium over its debugging pipe. Each line of input is a command, answered by "ok" or the trouble.

open URL | size WIDTH HEIGHT | scheme light|dark | media screen|print | trust-any-certificate | await EXPRESSION
click SELECTOR | point SELECTOR | mouse CLICK-COUNT | key NAME | type TEXT | shot FILE | legible | errors
"""

import base64
import fcntl
import json
import os
import pathlib
import signal
import subprocess
import sys
import time

PATIENCE_SECONDS = 60
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--no-proxy-server", "--remote-debugging-pipe",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=profile"]
KEYS = {"ArrowDown": {"windowsVirtualKeyCode": 40},
        "Tab": {"windowsVirtualKeyCode": 9}, "Enter": {"windowsVirtualKeyCode": 13, "text": "\r"}}
HELPERS = """const find = (s) => document.querySelector(s), text = (s) => find(s)?.innerText ?? '',
    all = (s) => [...document.querySelectorAll(s)],
    isOnFirstScreen = (it) => it.checkVisibility() && it.getBoundingClientRect().bottom + scrollY <= innerHeight;"""


class Browser:
    def __init__(self, program):
        # Chromium reads descriptor 3 and writes 4, so the pipes must lie elsewhere until then.
        ends = []
        for end in os.pipe() + os.pipe():
            ends.append(fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10))
            os.close(end)
        self.process = subprocess.Popen(
            [program, *FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])], stdin=subprocess.DEVNULL,
            stdout=sys.stderr, close_fds=False, preexec_fn=lambda: (os.dup2(ends[0], 3), os.dup2(ends[3], 4)))
        os.close(ends[0])
        os.close(ends[3])
        self.commands, self.answers = ends[1], ends[2]
        self.pointer = {}
        self.unread, self.last_id, self.session, self.problems = b"", 0, {}, []
        self.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=os.getcwd())
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Log", "Page"):
            self.call(f"{domain}.enable")

    def send(self, method, **params):
        self.last_id += 1
        message = {"id": self.last_id, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        return self.last_id

    def receive(self):
        signal.alarm(PATIENCE_SECONDS)
        while b"\0" not in self.unread:
            self.unread += os.read(self.answers, 1 << 20) or sys.exit("Chromium has ended")
        signal.alarm(0)
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **params):
        awaited = self.send(method, **params)
        while (message := self.receive()).get("id") != awaited:
            event, details = message.get("method"), message.get("params", {})
            if event == "Page.javascriptDialogOpening":
                self.send("Page.handleJavaScriptDialog", accept=True)
            elif event == "Runtime.exceptionThrown" or details.get("entry", {}).get("source") == "security":
                self.problems.append(details)
        return message.get("result", {})

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True).get("result", {}).get("value")

    def wait_for(self, expression):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := self.evaluate(f"{{ {HELPERS} ({expression}) }}")):
            if time.monotonic() > deadline:
                raise AssertionError([self.problems, self.evaluate("document.body.innerText")])
            time.sleep(0.05)
        return value

    def do_open(self, url):
        """As in a new tab: an address that differs only after its # would not load the page anew."""
        for address in ("about:blank", url):
            self.call("Page.navigate", url=address)
            self.wait_for(f"document.readyState === 'complete' && location.href.startsWith({json.dumps(address[:4])})")

    def do_trust_any_certificate(self, _):
        self.call("Security.setIgnoreCertificateErrors", ignore=True)

    def do_size(self, sizes):
        width, height = map(int, sizes.split())
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=True)

    def do_scheme(self, scheme):
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def do_media(self, media):
        self.call("Emulation.setEmulatedMedia", media=media)

    def do_await(self, expression):
        self.wait_for(f"Boolean({expression})")

    def do_click(self, selector):
        self.wait_for(f"((it) => it.checkVisibility() && (it.focus(), it.click(), true))(find({json.dumps(selector)}))")

    def do_point(self, selector):
        box = self.wait_for(f"find({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        self.pointer = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}

    def do_mouse(self, count):
        for event in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=event, button="left", clickCount=int(count), **self.pointer)

    def do_key(self, key):
        for event in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=event, key=key, **KEYS[key])

    def do_type(self, text):
        self.call("Input.insertText", text=text)

    def do_shot(self, path):
        with open(path, "wb") as file:
            file.write(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def do_legible(self, _):
        faults = self.evaluate(pathlib.Path(__file__).with_name("legibility.js").read_text())
        assert faults == [], faults

    def do_errors(self, _):
        assert not self.problems, self.problems

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.wait(PATIENCE_SECONDS)


browser = Browser(sys.argv[1])
for line in sys.stdin:
    command, _, argument = line.rstrip("\n").partition(" ")
    try:
        getattr(browser, "do_" + command.replace("-", "_"))(argument)
        print("ok", flush=True)
    except AssertionError as trouble:
        print(trouble, flush=True)
browser.close()
