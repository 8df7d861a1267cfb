"""The routes."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from ccprof.errors import CcprofError, UsageError
from ccprof.render.blocks import safe
from ccprof.render.suggestions import completed_text
from ccprof.reports.history import History, Query
from ccprof.reports.live_session import LiveSession
from ccprof.reports.session import NoSuchSession
from ccprof.web import pages, session
from ccprof.web.address import FILTERS, Address
from ccprof.web.audience import Audience
from ccprof.web.overview import PANELS
from ccprof.web.templating import assets, render

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_SESSION_PARTS: dict[str, Callable[[History, LiveSession, Address], Any]] = {
    "profile": session.profile,
    "moment": session.moment,
    "conversation": session.conversation,
}


class _Site:
    def __init__(self, query: Query) -> None:
        self._query = query
        self._sessions = session.OpenSessions(query)
        # Reports that ran at once would only slow each other down, and scan the same files.
        self._reporting = threading.Lock()

    def page(self, request: Request) -> Response:
        name = request.path_params.get("name", "overview")
        show, address = _chosen(pages.PAGES, name), _address(request)
        with self._reporting, History(address.query(self._query)) as history:
            context = show(history, address)
            context |= {"projects": pages.projects(history), "warnings": history.warnings()}
        return HTMLResponse(render(name, self._query, page=name, address=address, **context))

    def panel(self, request: Request) -> Response:
        name = request.path_params["name"]
        show, address = _chosen(PANELS, name), _address(request)
        with self._reporting, History(address.query(self._query)) as history:
            panel = show(history, Audience(address, sees_names=True))
        return HTMLResponse(render(f"panel_{name}", self._query, panel=panel))

    def session_page(self, request: Request) -> Response:
        address = _address(request)
        with self._sessions.use(address.get("id"), afresh=True) as (_, live):
            _, thread = live.session.thread(address.get("agent") or None)
            opened = live.session
        return HTMLResponse(render("session", page="sessions", address=address, session=opened, thread=thread))

    def session_part(self, request: Request) -> Response:
        show, address = _chosen(_SESSION_PARTS, request.path_params["name"]), _address(request)
        with self._sessions.use(address.get("id")) as (history, live):
            answer = show(history, live, address)
        if answer is None:
            return Response(status_code=204)
        return Response(msgspec.json.encode(answer), media_type="application/json")


def make_app(query: Query) -> Starlette:
    site = _Site(query)
    routes = [
        Route("/", site.page),
        Route("/session", site.session_page),
        Route("/api/{name}", site.session_part),
        Route("/panel/{name}", site.panel),
        Route("/static/{name}", _asset),
        Route("/{name}", site.page),
    ]
    failure = partial(_failure, query)
    return Starlette(routes=routes, exception_handlers={CcprofError: failure, 404: failure})


def _chosen(choices: dict[str, Any], name: str) -> Any:
    if name not in choices:
        raise HTTPException(404, "There is no such page.")
    return choices[name]


def _address(request: Request) -> Address:
    return Address(request.path_params.get("name", "./"), request.query_params)


async def _asset(request: Request) -> Response:
    name = request.path_params["name"]
    return Response(_chosen(assets(), name), media_type=_MEDIA_TYPES[name.rpartition(".")[2]])


async def _failure(query: Query, request: Request, error: Exception) -> Response:
    message = error.detail if isinstance(error, HTTPException) else completed_text(str(error), query)
    status = 404 if isinstance(error, HTTPException | NoSuchSession) else 400 if isinstance(error, UsageError) else 500
    page = request.scope["path"].removeprefix(request.scope["root_path"] + "/")
    if "/" in page:  # not a page, so its relative links would be wrong
        return PlainTextResponse(safe(message), status)
    typed = {name: request.query_params.get(name, "").replace("\0", "") for name in FILTERS}
    address = Address(page if page in pages.PAGES else "./", typed)
    return HTMLResponse(
        render("failure", page=page, address=address, projects=[], warnings=[], message=message), status
    )
