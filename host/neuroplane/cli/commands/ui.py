"""neuroplane ui"""

from neuroplane.errors import InputError


def run(port: int, no_browser: bool) -> None:
    try:
        from neuroplane.workbench.server import serve
    except ModuleNotFoundError as error:
        raise InputError(
            f"the workbench needs {error.name}, which comes with the `ui` extra: "
            'run `pip install ".[ui]"` in the checkout'
        ) from error
    serve(port, open_browser=not no_browser)
