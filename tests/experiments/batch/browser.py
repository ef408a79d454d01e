"""Headless Chromium, driven through the DevTools protocol on a pipe. It resolves no host."""

import contextlib
import json
import os
import select
import subprocess

FLAGS = (
    "--headless --no-sandbox --disable-gpu --no-first-run --remote-debugging-pipe "
    "--disable-background-networking --disable-component-update --no-proxy-server"
)
_SECONDS = 180


class Browser:
    def __init__(self, process):
        self._process, self._unread, self._calls, self._session = process, b"", 0, {}
        self._events = []
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self._call(f"{domain}.enable")

    def open(self, path):
        self._events.clear()
        self._call("Page.navigate", url=path.resolve().as_uri())
        while not self._of("Page.loadEventFired"):
            self._events.append(self._read())

    def evaluate(self, expression):
        reply = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    @property
    def complaints(self):
        return self._of("Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded")

    @property
    def requests(self):
        urls = (event["request"]["url"] for event in self._of("Network.requestWillBeSent"))
        return [url for url in urls if not url.startswith("data:")]

    def _of(self, *methods):
        return [event["params"] for event in self._events if event.get("method") in methods]

    def _call(self, method, **params):
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params, **self._session}
        os.write(self._process.stdin.fileno(), json.dumps(message).encode() + b"\0")
        while (reply := self._read()).get("id") != self._calls:
            self._events.append(reply)
        return reply["result"]

    def _read(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], _SECONDS)[0], "Chromium hangs"
            chunk = os.read(self._process.stdout.fileno(), 1 << 16)
            assert chunk, "Chromium has ended"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)


@contextlib.contextmanager
def chromium(profile):
    # Chromium reads descriptor 3 and writes 4.
    shell = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    flags = [*FLAGS.split(), "--host-resolver-rules=MAP * ^NOTFOUND", f"--user-data-dir={profile}"]
    no_bus = {f"DBUS_{kind}_BUS_ADDRESS": "disabled:" for kind in ("SESSION", "SYSTEM")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*shell, *flags], env=os.environ | no_bus, **pipes) as it:
        try:
            yield Browser(it)
        finally:
            it.terminate()
