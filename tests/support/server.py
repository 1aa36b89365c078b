"""A web server on the loopback address that serves a folder, notes what is asked, and misbehaves on request."""

import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote, urlsplit


class Asked(NamedTuple):
    method: str
    path: str
    headers: dict


class Server(ThreadingHTTPServer):
    """Use it in a `with`. Asked as a proxy, it answers from its own folder and forwards nothing.

    Each of `faults` gets a request's Handler first, and returns true if it has answered: with `reply`, with
    `send_file(data, cut_at=...)`, or not at all, which drops the connection.
    """

    def __init__(self, root, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.requests, self.faults = root, [], []
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients hang up when they like."""

    def fail(self, pattern, status):
        """Answer with this status wherever the path matches."""
        self.faults.append(lambda handler: re.search(pattern, handler.path) and handler.reply(status))

    def downloads(self, pattern=r"\.(conda|tar\.bz2)$"):
        """The names of the files that were fetched, once for each time."""
        paths = [asked.path for asked in self.requests if asked.method == "GET"]
        return [path.rpartition("/")[2] for path in paths if re.search(pattern, path)]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(Asked(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}))
        file = self.server.root / unquote(urlsplit(self.path).path).lstrip("/")
        self.file = file / "index.html" if file.is_dir() else file
        if not any(fault(self) for fault in self.server.faults):
            self.send_file(self.file.read_bytes()) if self.file.is_file() else self.reply(404)

    do_HEAD = do_GET

    def send_file(self, data, cut_at=None):
        kind = "text/html" if self.file.suffix == ".html" else "application/octet-stream"
        headers = {"Content-Type": kind, "Accept-Ranges": "bytes"}
        if not (wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))):
            return self.reply(200, data, headers, cut_at)
        first, last = int(wanted[1]), min(int(wanted[2] or len(data)), len(data) - 1)
        if first > last:
            return self.reply(416)
        headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
        return self.reply(206, data[first : last + 1], headers, cut_at)

    def reply(self, status, body=b"", headers=None, cut_at=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "Connection": "close", **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut_at])
        return True

    def log_message(self, *words):
        """`requests` is the log."""
