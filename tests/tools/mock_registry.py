"""A small schema registry on loopback."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Request(BaseHTTPRequestHandler):
    def do_GET(self):
        registry = self.server
        registry.requests.append(self.path)
        login = registry.login and "Basic " + base64.b64encode(registry.login.encode()).decode()
        if registry.failures:
            registry.failures -= 1
            self.reply(500, {"error_code": 50001, "message": "Error in the backend data store"})
        elif login and self.headers["Authorization"] != login:
            self.reply(401, {"error_code": 401, "message": "Unauthorized"})
        elif self.path in registry.answers:
            self.reply(200, registry.answers[self.path])
        elif self.path.startswith((f"{registry.base}/schemas/ids/", f"{registry.base}/subjects/")):
            self.reply(404, {"error_code": 40403, "message": "Schema not found"})
        else:
            self.reply(404, {"error_code": 404, "message": "HTTP 404 Not Found"})

    def reply(self, status, answer):
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Registry(ThreadingHTTPServer):
    def __init__(self, base="", login=None, tls=None):
        super().__init__(("127.0.0.1", 0), Request)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}{base}"
        self.base, self.login = base, login
        self.answers, self.requests = {f"{base}/schemas/types": ["AVRO"]}, []
        self.failures = 0  # That many requests get HTTP 500.
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, path, schema, **more):
        self.answers[self.base + path] = {"schema": json.dumps(schema), **more}

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
