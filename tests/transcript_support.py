"""What the tests of the reader share."""

import json

from ccprof.transcript.writer import SessionWriter


def one_turn(**settings):
    session = SessionWriter(**settings)
    session.prompt("Fix it.")
    session.reply("Fixed.", output_tokens=100)
    return session


def encoded(lines):
    """Each line as bytes, with its newline."""
    return [json.dumps(line, separators=(",", ":")).encode() + b"\n" for line in lines]


def put(ccprof, name, content):
    """Write bytes or lines to a file in a project's folder."""
    path = ccprof.config / "projects" / "-home-demo-shop" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else b"".join(encoded(content)))
    return path


def totals(ccprof, *keys):
    """Of `usage`; by default its requests and output tokens."""
    found = ccprof.json("usage")["totals"]
    return tuple(found[key] for key in keys or ("requests", "output_tokens"))


def select(ccprof, query):
    return [tuple(row.values()) for row in ccprof.json("sql", query)["rows"]]


def file_states(ccprof):
    return {file["path"].removeprefix("/home/demo/shop/"): file["state"] for file in ccprof.json("files")["files"]}


def counts(fresh=0, read=0, written=0, output=0, **more):
    return {
        "input_tokens": fresh,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "output_tokens": output,
        **more,
    }
