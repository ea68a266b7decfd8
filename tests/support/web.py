"""HTTP servers on loopback addresses."""

import ssl
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Request(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        web = self.server.web
        web.requests.append(self)
        page = web.pages.get(self.path.partition("?")[0], 404)
        if callable(page):
            page(self)
        else:
            self.reply(page) if isinstance(page, int) else self.conditional(page)

    do_POST = do_GET

    def conditional(self, body):
        tag = {"ETag": f'"{zlib.crc32(body)}"'}
        self.reply(304, headers=tag) if self.headers.get("If-None-Match") == tag["ETag"] else self.reply(200, body, tag)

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

    def handle_error(self, *_):
        """Clients hang up on purpose."""


class Web:
    """A page is bytes, a status, or a function of the request. Host n is 127.0.0.n."""

    def __init__(self, authority=None):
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
        return "{}://{}:{}{}".format("https" if self._authority else "http", *self._servers[host].server_address, path)

    def seen(self, path):
        return [request for request in self.requests if request.path.partition("?")[0] == path]

    def close(self):
        for server in self._servers.values():
            stopper = threading.Thread(target=server.shutdown)
            stopper.start()
            server.socket.shutdown(2)  # wakes its loop
            stopper.join()
            server.server_close()


def replying(status, body=b"", **headers):
    return lambda request: request.reply(status, body, {name.replace("_", "-"): v for name, v in headers.items()})
