"""Serves the workbench on the loopback address."""

import socket
import webbrowser
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from nicegui import app, ui

from neuroplane.errors import InputError

from .guard import Guard
from .page import build_page
from .session import Session

_LOOPBACK = "127.0.0.1"


def serve(port: int, open_browser: bool) -> None:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port}: {error.strerror}. Choose another with --port"
        ) from error
    port = listener.getsockname()[1]
    # One session for all tabs, so that reloading the page loses nothing.
    session = Session.resumed()
    ui.page("/")(lambda tab="Data": build_page(session, tab))
    # The table is stored with each change. This is for the forms and the model.
    app.timer(1, session.remember)
    app.on_shutdown(session.runs.close)
    app.on_shutdown(session.remember)
    site = FastAPI(openapi_url=None)
    # It also sets how late a ping may be. A busy page or server must not lose its connection.
    ui.run_with(site, title="Neuroplane", show_welcome_message=False, reconnect_timeout=60)

    address = f"http://{_LOOPBACK}:{port}/"
    print(f"The workbench is at {address}", flush=True)
    if open_browser:
        webbrowser.open(address)
    config = uvicorn.Config(Guard(site, port), log_level="warning", timeout_graceful_shutdown=2)
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
