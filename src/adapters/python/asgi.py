"""Runs an ASGI application on an event loop of its own, so that it can start up while the runtime waits for the load."""

import asyncio
import queue
import threading
import traceback
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from http.client import responses
from typing import Any

from .prefix import with_whole_body
from .tracing import current

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class Runner:
    def __init__(self, application: Callable[[Message, Receive, Send], Awaitable[None]]) -> None:
        self.application = application
        self.state: dict[str, Any] = {}
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self._start_up()

    def _run(self, scope: Message, receive: Receive, send: Send) -> Future[None]:
        async def run() -> None:
            await self.application({"asgi": {"version": "3.0"}, "state": dict(self.state), **scope}, receive, send)

        return asyncio.run_coroutine_threadsafe(run(), self.loop)

    def _start_up(self) -> None:
        asked: asyncio.Queue[Message] = asyncio.Queue()
        asked.put_nowait({"type": "lifespan.startup"})
        answers: queue.SimpleQueue[Message] = queue.SimpleQueue()

        async def send(message: Message) -> None:
            answers.put(message)

        # Kept, since the loop would let go of a task that waits for ever. One that has no lifespan just raises.
        self.lifespan = self._run({"type": "lifespan", "state": self.state}, asked.get, send)
        self.lifespan.add_done_callback(lambda _: answers.put({}))
        self.asked = asked
        answer = answers.get()
        if answer.get("type") == "lifespan.startup.failed":
            raise RuntimeError(f"The application did not start up:\n{answer.get('message', '')}")

    async def as_asgi(self, scope: Message, receive: Receive, send: Send) -> None:
        servers_loop = asyncio.get_running_loop()

        def relayed(function: Callable[..., Any]) -> Callable[..., Any]:
            async def relay(*arguments: Any) -> Any:
                return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(function(*arguments), servers_loop))

            return relay

        await asyncio.wrap_future(self._run({**scope, "state": dict(self.state)}, relayed(receive), relayed(send)))

    def as_wsgi(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterator[bytes]:
        asked: asyncio.Queue[Message] = asyncio.Queue()
        asked.put_nowait({"type": "http.request", "body": environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))})
        # Each message comes with a receipt, so that the application writes no faster than the caller reads.
        sent: queue.SimpleQueue[tuple[Message, Future[None]] | None] = queue.SimpleQueue()

        async def send(message: Message) -> None:
            receipt: Future[None] = Future()
            receipt.set_running_or_notify_cancel()
            sent.put((message, receipt))
            await asyncio.wrap_future(receipt)

        running = self._run(_scope_of(environ), asked.get, send)
        running.add_done_callback(lambda _: sent.put(None))
        running.add_done_callback(_log_failure)

        def take() -> Message:
            item = sent.get()
            if item is None:
                raise RuntimeError("The application ended before its response did")
            item[1].set_result(None)
            return item[0]

        def chunks() -> Iterator[bytes]:
            has_more = True
            try:
                while has_more:
                    message = take()
                    has_more = message.get("more_body", False)
                    yield bytes(message.get("body", b""))
            finally:
                self.loop.call_soon_threadsafe(asked.put_nowait, {"type": "http.disconnect"})
                if has_more:
                    running.cancel()

        start = take()
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in start.get("headers", [])]
        start_response(f"{start['status']} {responses.get(start['status'], 'Unknown')}", headers)
        return chunks()


def _log_failure(done: Future[None]) -> None:
    if not done.cancelled() and done.exception():
        traceback.print_exception(done.exception())


def from_wsgi(application: Callable[..., Any]) -> Callable[[Message, Receive, Send], Awaitable[None]]:
    """uvicorn's bridge, which gives a chunked body no length and never closes a response."""
    from uvicorn.middleware.wsgi import WSGIResponder

    workers = ThreadPoolExecutor(max_workers=10)

    async def call(scope: Message, receive: Receive, send: Send) -> None:
        ids = current.get()

        def mended(environ: dict[str, Any], start_response: Callable[..., Any]) -> Iterator[bytes]:
            # It runs in a worker's thread.
            current.set(ids)
            uri = b"?".join(filter(None, [scope["raw_path"], scope["query_string"]])).decode("latin-1")
            response = application({**with_whole_body(environ), "RAW_URI": uri, "REQUEST_URI": uri}, start_response)
            try:
                for chunk in response:
                    yield chunk
            finally:
                if hasattr(response, "close"):
                    response.close()

        await WSGIResponder(mended, workers, scope)(receive, send)

    return call


def _scope_of(environ: dict[str, Any]) -> Message:
    def decoded(key: str) -> str:
        return environ.get(key, "").encode("latin-1").decode(errors="replace")

    headers = {
        key.removeprefix("HTTP_").replace("_", "-").lower().encode("latin-1"): value.encode("latin-1")
        for key, value in environ.items()
        if key.startswith(("HTTP_", "CONTENT_")) and value
    }
    return {
        "type": "http",
        "http_version": "1.1",
        "method": environ["REQUEST_METHOD"],
        "scheme": environ["wsgi.url_scheme"],
        "root_path": decoded("SCRIPT_NAME"),
        "path": decoded("SCRIPT_NAME") + decoded("PATH_INFO"),
        "raw_path": environ["RAW_URI"].partition("?")[0].encode("latin-1"),
        "query_string": environ["QUERY_STRING"].encode("latin-1"),
        "headers": list(headers.items()),
        "client": (environ.get("REMOTE_ADDR", ""), 0),
        "server": None,
    }
