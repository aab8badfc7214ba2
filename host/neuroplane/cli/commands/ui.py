"""neuroplane ui"""

from neuroplane.errors import needing_extra


def run(port: int, no_browser: bool) -> None:
    with needing_extra("ui", "the workbench"):
        from neuroplane.workbench.server import serve
    serve(port, open_browser=not no_browser)
