"""Holds requests and replies to a server's OpenAPI document."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker
from jsonschema.exceptions import best_match

from support.client import Reply
from support.shop import Shop

FORMATS = FormatChecker(formats=())
FORMATS.checks("date-time", raises=ValueError)(
    lambda value: not isinstance(value, str) or datetime.fromisoformat(value))


def closed(node):
    """The document lets replies gain members. Here, one that is not described is a fault."""
    if isinstance(node, list):
        return [closed(each) for each in node]
    if not isinstance(node, dict):
        return node
    closing = {"additionalProperties": False} if node.get("type") == "object" else {}
    return closing | {key: closed(value) for key, value in node.items()}


@dataclass
class Exchange:
    method: str
    path: str
    body: Any
    query: dict
    reply: Reply


class Document:
    def __init__(self, content):
        self.content = content
        self.root = closed(json.loads(content))
        self.schemas = self.root["components"]["schemas"]
        self.operations = {f"{method.upper()} {path}": operation
                           for path, methods in self.root["paths"].items()
                           for method, operation in methods.items()}

    def resolved(self, node):
        if "$ref" not in node:
            return node
        _, _, section, name = node["$ref"].split("/")
        return self.root["components"][section][name]

    def without_null(self, schema):
        """Returns the schema, resolved, and whether it also allowed null."""
        if {"type": "null"} in schema.get("anyOf", []):
            return self.resolved(schema["anyOf"][0]), True
        if isinstance(schema.get("type"), list):
            return schema | {"type": schema["type"][0]}, True
        return self.resolved(schema), False

    def route_of(self, exchange):
        (route,) = (route for route in self.operations if re.fullmatch(
            re.sub(r"\{\w+\}", "[^/]+", route), f"{exchange.method} {exchange.path}"))
        return route

    def query_of(self, route):
        parameters = map(self.resolved, self.operations[route]["parameters"])
        return {each["name"]: each for each in parameters if each["in"] == "query"}

    def require_valid(self, value, schema, what):
        validator = Draft202012Validator({**schema, "components": self.root["components"]},
                                         format_checker=FORMATS)
        error = best_match(validator.iter_errors(value))
        assert error is None, f"{what}, at {list(error.absolute_path)}: {error.message[:2000]}"

    def require_response(self, response, reply, what):
        response = self.resolved(response)
        media = reply.headers["Content-Type"].split(";")[0]
        assert media in response["content"], f"{what} is not described as {media}"
        assert all(name in reply.headers for name in response.get("headers", [])), what
        if media.endswith("json"):
            schema = response["content"][media]["schema"]
            self.require_valid(json.loads(reply.content), schema, what)

    def require_reply(self, route, reply):
        responses, status = self.operations[route]["responses"], str(reply.status)
        assert status in responses, f"{route} is not described as giving {status}: {reply.content}"
        self.require_response(responses[status], reply, f"{status} from {route}")

    def require_request(self, route, exchange):
        parameters = self.query_of(route)
        for name, value in exchange.query.items():
            self.require_valid(value, parameters[name]["schema"], f"{name} of {route}")
        described = self.operations[route].get("requestBody", {"required": False, "content": {}})
        if not exchange.body:
            assert not described["required"], route
        elif not isinstance(exchange.body, bytes):
            self.require_valid(exchange.body, described["content"]["application/json"]["schema"],
                               f"the body of {route}")


class RecordingShop(Shop):
    """Takes booleans as parameters, so that what it records has the document's types."""

    def __init__(self, server):
        super().__init__([server.url], server.key)
        self.exchanges = []

    def request(self, method, path, body=None, **query):
        query = {name: value for name, value in query.items() if value is not None}
        flags = {name: json.dumps(value) for name, value in query.items()
                 if isinstance(value, bool)}
        reply = super().request(method, path, body, **query | flags)
        self.exchanges.append(Exchange(method, path, body, query, reply))
        return reply
