"""HTTP servers on loopback addresses."""

import copy
import select
import socket
import ssl
import threading
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Request(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.protocol_version = "HTTP/1.1" if self.server.web.keep_alive else "HTTP/1.0"
        self.server.web.connections.append(self.connection)

    def do_GET(self):
        # One handler serves a whole connection, but each request is remembered as it was.
        request = copy.copy(self)
        request.answer()
        self.close_connection = request.close_connection

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        web = self.server.web
        web.requests.append(self)
        page = web.pages.get(self.path.partition("?")[0], 404)
        if callable(page):
            page(self)
        elif isinstance(page, int):
            self.reply(page)
        else:
            self.conditional(page)

    do_POST = do_CONNECT = do_GET

    def conditional(self, body):
        etag = f'"{zlib.crc32(body)}"'
        if self.headers.get("If-None-Match") == etag:
            self.reply(304, headers={"ETag": etag})
        else:
            self.reply(200, body, {"ETag": etag})

    def reply(self, status, body=b"", headers=None):
        self.status = status
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False

    def handle_error(self, *_):
        """Clients hang up on purpose."""


class Web:
    """A page is bytes, a status, or a function of the request. Host n is 127.0.0.n."""

    def __init__(self, authority=None, keep_alive=False):
        self.keep_alive, self.connections = keep_alive, []
        self.pages, self.requests, self._servers, self._authority = {}, [], {}, authority

    def serve(self, path, page, host=1):
        self.pages[path] = page
        if host not in self._servers:
            server = self._servers[host] = Server((f"127.0.0.{host}", 0), Request)
            server.web = self
            if self._authority:
                context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
                self._authority.issue_cert(f"127.0.0.{host}").configure_cert(context)
                server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
            threading.Thread(target=server.serve_forever, args=(3600,), daemon=True).start()
        scheme = "https" if self._authority else "http"
        address, port = self._servers[host].server_address
        return f"{scheme}://{address}:{port}{path}"

    def seen(self, path):
        return [request for request in self.requests if request.path.partition("?")[0] == path]

    def close(self):
        for server in self._servers.values():
            stopper = threading.Thread(target=server.shutdown)
            stopper.start()
            server.socket.shutdown(socket.SHUT_RDWR)  # This wakes its loop, which polls only once an hour.
            stopper.join()
            server.server_close()


def replying(status, body=b"", **headers):
    """A page that always gives this answer. Write `Retry_After` for the header `Retry-After`."""
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda request: request.reply(status, body, headers)


def tunnel(request):
    """The page by which a proxy answers CONNECT. Its path is the site's "host:port"."""
    host, port = request.path.split(":")
    with suppress(OSError), socket.create_connection((host, int(port))) as site:
        request.reply(200)
        other_end = {site: request.connection, request.connection: site}
        while data := (ready := select.select(other_end, [], [])[0][0]).recv(1 << 16):
            other_end[ready].sendall(data)
    request.close_connection = True
