"""Avro as Apache's own library writes it."""

import io
import json

import avro.io
import avro.schema


def record(name, **fields):
    return {"type": "record", "name": name, "fields": [{"name": field, "type": kind} for field, kind in fields.items()]}


def encode(schema, value):
    out = io.BytesIO()
    avro.io.DatumWriter(avro.schema.parse(json.dumps(schema))).write(value, avro.io.BinaryEncoder(out))
    return out.getvalue()


def framed(schema_id, body):
    """With the prefix that names a schema in a registry."""
    return b"\0" + schema_id.to_bytes(4, "big") + body
