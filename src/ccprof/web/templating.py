"""Templates, in which everything is escaped, and the files that pages load."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ccprof import __version__, units
from ccprof.render import compare_words
from ccprof.render.blocks import safe
from ccprof.render.context import NAMES
from ccprof.render.curve import trigger_text
from ccprof.render.files import HOW, lines_text
from ccprof.render.subjects import short_subject
from ccprof.render.suggestions import completed_text
from ccprof.render.thread import relative
from ccprof.render.usage import cost_text
from ccprof.reports.history import Query
from ccprof.web import words

_UNITS = ("seconds", "tokens", "dollars", "percent", "number", "counted", "day", "minute", "model_name", "base_name")
_FENCE = re.compile(r"^```[^\n`]*\n(.*?)(?:^```[ \t]*$\n?|\Z)", re.MULTILINE | re.DOTALL)
_INLINE = re.compile(r"`([^`\n]{1,300})`|\*\*([^*\n]{1,300})\*\*|^#{1,4} ([^\n]*)", re.MULTILINE)


def render(template: str, query: Query | None = None, **context: Any) -> str:
    """With a `query`, the commands in hints name its folders, so a file to share must not give one."""
    return safe(_environment(query or Query()).get_template(f"{template}.html").render(context))


@cache
def assets() -> dict[str, bytes]:
    """By name, so that a request never names a file."""
    return {entry.name: entry.read_bytes() for entry in files("ccprof.web").joinpath("static").iterdir()}


def _prose(text: str) -> Markup:
    """Code and emphasis as Markdown marks them. The text is escaped first, and links and images stay text."""
    pieces = _FENCE.split(str(escape(text)))
    marked = (f"<pre>{piece}</pre>" if index % 2 else _INLINE.sub(_inline, piece) for index, piece in enumerate(pieces))
    return Markup("".join(marked))


def _inline(found: re.Match[str]) -> str:
    return f"<code>{found[1]}</code>" if found[1] else f"<b>{found[2] or found[3] or ''}</b>"


@cache
def _environment(query: Query) -> Environment:
    environment = Environment(
        loader=PackageLoader("ccprof.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update({name: getattr(units, name) for name in _UNITS}, prose=_prose)
    environment.filters["hint"] = lambda text: _prose(completed_text(text, query))
    environment.globals.update(
        version=__version__,
        words=words,
        piece_names=NAMES,
        access_names=HOW,
        amount=compare_words.amount,
        direction=compare_words.direction,
        ratio_text=compare_words.ratio_text,
        turn_name=units.turn_name,
        cost_text=cost_text,
        lines_text=lines_text,
        relative=relative,
        short_subject=short_subject,
        trigger_text=trigger_text,
    )
    return environment
