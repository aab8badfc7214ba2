"""neuroplane ui"""

from argparse import Namespace

from neuroplane.errors import InputError


def run(arguments: Namespace) -> None:
    if not 0 <= arguments.port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, got {arguments.port}")
    try:
        from neuroplane.workbench.server import serve
    except ModuleNotFoundError as error:
        raise InputError(
            f"the workbench needs {error.name}, which comes with the `ui` extra: "
            'run `pip install ".[ui]"` in the checkout'
        ) from error
    serve(arguments.port, open_browser=not arguments.no_browser)
