"""The scripted server over Streamable HTTP and SSE, on loopback."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Listener(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up on a server like this one."""


def listen(scripted, transport, port):
    listener = Listener(("127.0.0.1", port), Handler)
    listener.scripted, listener.transport, listener.sessions = scripted, transport, {}
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    return listener.server_port


class Events:
    """Sends messages on an event stream, which opens with the first."""

    def __init__(self, handler, headers=None):
        self._handler, self._headers = handler, headers or {}
        self._lock = threading.Lock()
        self._ended = threading.Event()
        self._is_open = False

    def __call__(self, data, event=b"message"):
        self.write(b"event: %s\ndata: %s\n\n" % (event, data))

    def write(self, data):
        with self._lock:
            try:
                if not self._is_open:
                    self._is_open = True
                    kind = {"Content-Type": "text/event-stream", "Connection": "close"}
                    self._handler.begin(200, kind | self._headers)
                self._handler.wfile.write(data)
            except (OSError, ValueError):
                self.end()

    def end(self):
        self._handler.server.scripted.listeners.pop(self, None)
        self._ended.set()

    def hold(self):
        self._ended.wait()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self._admit(message):
            return
        scripted, sessions = self.server.scripted, self.server.sessions
        if self.server.transport == "sse":
            events = sessions.get(self.path)
            self._answer(202 if events else 405)
            if events:
                threading.Thread(target=scripted.receive, args=(message, events)).start()
        elif "id" in message and "method" in message:
            self._serve(message)
        else:
            scripted.receive(message, None)
            self._answer(202)

    def do_GET(self):
        if not self._admit({"method": "GET"}):
            return
        events = Events(self)
        self.server.scripted.listeners[events] = None
        if self.server.transport == "sse":
            endpoint = f"/messages/{os.urandom(8).hex()}"
            self.server.sessions[endpoint] = events
            events(endpoint.encode(), b"endpoint")
        else:
            events.write(b": open\n\n")
        events.hold()

    def do_DELETE(self):
        if self._admit({"method": "DELETE"}):
            self._answer(200)

    def _admit(self, message):
        scripted = self.server.scripted
        scripted.record(message, {name.lower(): value for name, value in self.headers.items()})
        fault = scripted.fault(message)
        if "status" in fault or self.command != "POST":
            scripted.misbehave(fault)
        session = self.headers["Mcp-Session-Id"]
        if "status" in fault:
            self._answer(fault["status"], fault.get("body", "").encode(), fault.get("headers"))
        elif session and session not in self.server.sessions:
            self._answer(404)
        else:
            return True
        return False

    def _serve(self, request):
        scripted, method, headers = self.server.scripted, request["method"], {}
        if method == "initialize":
            headers["Mcp-Session-Id"] = session = os.urandom(8).hex()
            self.server.sessions[session] = None
        may_ask = not scripted.is_modern and scripted.script["questions"]
        if may_ask or scripted.script["stream_replies"] or method == "subscriptions/listen":
            send = Events(self, headers)
        else:
            headers["Content-Type"] = "application/json"

            def send(body):
                self._answer(200, body, headers)

        scripted.receive(request, send)
        if send in scripted.listeners:
            send.hold()

    def _answer(self, status, body=b"", headers=None):
        self.begin(status, {"Content-Length": len(body)} | (headers or {}))
        self.wfile.write(body)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
