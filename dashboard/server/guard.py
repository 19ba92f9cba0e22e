"""The one gate in front of the app, its files and the API."""

import base64
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dashboard.server.access import accounts, is_loopback, is_right_password, names_this_computer
from dashboard.server.uploads import has_room_for
from detector.errors import UnseamError, sentence_for
from detector.media.limits import MAX_BYTES

# Gradio calls the first on itself as it starts. Neither tells anything.
OPEN_PATHS = ("/gradio_api/startup-events", "/v1/health")
FORM_OVERHEAD_BYTES = 2**20
NO_ROOM = "The disk that holds Unseam's temporary files has no room for this file."


class Guard:
    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app, self._is_exposed = app, not is_loopback(host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframed(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(
                    {"X-Frame-Options": "SAMEORIGIN", "X-Content-Type-Options": "nosniff"}
                )
            await send(message)

        try:
            refusal = None if scope["type"] == "lifespan" else await self._refusal(scope, Headers(scope=scope))
        except (UnseamError, OSError) as error:
            refusal = JSONResponse({"detail": sentence_for(error)}, 503)
        await (refusal or self._app)(scope, receive, send_unframed)

    async def _refusal(self, scope: Scope, headers: Headers) -> Response | None:
        if _is_from_another_site(scope, headers):
            return JSONResponse({"detail": "Another website may not use Unseam through your browser."}, 403)
        if not self._is_exposed and not accounts():
            if not names_this_computer(headers.get("host", "")):
                return JSONResponse({"detail": "Without accounts, Unseam answers only to localhost."}, 403)
        elif scope["path"] not in OPEN_PATHS:
            name, password = _credentials(headers)
            if not name or not await run_in_threadpool(is_right_password, name, password):
                challenge = {"WWW-Authenticate": 'Basic realm="Unseam", charset="UTF-8"'}
                return JSONResponse({"detail": "Sign in with your name and password."}, 401, challenge)
            scope["user"] = name
        is_upload = headers.get("content-type", "").startswith("multipart/")
        size_bytes = int(headers.get("content-length", 0))
        if scope["path"].startswith("/v1/") and size_bytes > MAX_BYTES + FORM_OVERHEAD_BYTES:
            return JSONResponse({"detail": f"The file is larger than the limit of {MAX_BYTES // 2**30} GB."}, 413)
        if is_upload and not await run_in_threadpool(has_room_for, size_bytes):
            is_api = scope["path"].startswith("/v1/")  # The page shows the answer as it is.
            return JSONResponse({"detail": NO_ROOM}, 507) if is_api else PlainTextResponse(NO_ROOM, 507)
        return None


def _is_from_another_site(scope: Scope, headers: Headers) -> bool:
    """A link to the front page is the only thing that another site may offer."""
    if site := headers.get("sec-fetch-site"):
        is_link = (scope.get("method"), scope["path"], headers.get("sec-fetch-dest")) == ("GET", "/", "document")
        return site not in ("same-origin", "none") and not is_link
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")


def _credentials(headers: Headers) -> tuple[str, str]:
    scheme, _, encoded = headers.get("authorization", "").partition(" ")
    try:
        return base64.b64decode(encoded).decode().partition(":")[::2] if scheme.lower() == "basic" else ("", "")
    except ValueError:
        return "", ""
