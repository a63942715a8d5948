"""A small schema registry on loopback."""

import base64
import json
import uuid
from urllib.parse import urlsplit

from http_server import Handler, Server


class Request(Handler):
    def do_GET(self):
        registry = self.server
        registry.requests.append(self.path)
        registry.headers = self.headers
        path = self.path if self.path in registry.answers else self.path.partition("?subject=")[0]
        if registry.failures:
            registry.failures -= 1
            self.reply(500, {"error_code": 50001, "message": "Error in the backend data store"})
        elif registry.denials:
            registry.denials -= 1
            self.reply(*registry.unknown)
        elif registry.authorization and self.headers["Authorization"] != registry.authorization:
            self.reply(401, {"error_code": 401, "message": "Unauthorized"})
        elif isinstance(registry.answers.get(path), int):
            self.reply(registry.answers[path], {"message": "No"})
        elif path in registry.answers:
            self.reply(200, registry.answers[path])
        elif path.startswith((f"{registry.base}/schemas/ids/", f"{registry.base}/subjects/")):
            self.reply(*registry.unknown)
        else:
            self.reply(404, {"error_code": 404, "message": "HTTP 404 Not Found"})

    def do_POST(self):
        """Registering a schema and looking one up are the same here."""
        schema = json.loads(self.read_body())
        registry, subject = self.server, urlsplit(self.path).path.split("/")[2]
        if schema not in registry.schemas:
            registry.schemas.append(schema)
        number = registry.schemas.index(schema) + 1
        answer = schema | {"id": number, "guid": str(uuid.UUID(int=number)), "subject": subject, "version": number}
        for path in f"schemas/ids/{number}", f"schemas/guids/{answer['guid']}", f"subjects/{subject}/versions/{number}":
            registry.answers["/" + path] = answer
        self.reply(200, answer)


class Registry(Server):
    def __init__(self, base="", login=None, token=None, tls=None):
        super().__init__(Request, base, tls)
        self.base = base
        self.authorization = token and f"Bearer {token}"
        if login:
            self.authorization = f"Basic {base64.b64encode(login.encode()).decode()}"
        # For each path: JSON, bytes, or a status. One without "?subject=" serves for any subject.
        self.answers = {f"{base}/schemas/types": ["AVRO"]}
        self.unknown = 404, {"error_code": 40403, "message": "Schema not found"}
        self.requests, self.schemas = [], []
        self.failures = 0  # That many requests get HTTP 500.
        self.denials = 0  # And that many are told that there is no such schema.

    def add(self, path, schema, **more):
        self.answers[self.base + path] = {"schema": json.dumps(schema), **more}

    def add_protobuf(self, path, text, **more):
        self.answers[self.base + path] = {"schema": text, "schemaType": "PROTOBUF", **more}
