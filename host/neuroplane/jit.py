"""Numba's decorators, with a cache that notices every edit and that may be absent.

Numba checks only the file that a function stands in, though the functions and constants that it
takes from other files are compiled into it. Here a function is compiled again when any module
changes in its own folder or in the reference package, so it must take code from nowhere else.
"""

import hashlib
import inspect
import logging
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache

import neuroplane_reference

_log = logging.getLogger("neuroplane.jit")


@cache
def _digest(folder: Path) -> str:
    reference = Path(neuroplane_reference.__file__).parent
    sources = [Path(__file__), *sorted(folder.glob("*.py")), *sorted(reference.glob("*.py"))]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()


@cache
def _say_once(message: str) -> None:
    _log.info(message)


class _DiskCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _digest(Path(inspect.getfile(function)).parent)
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        loaded = super().load_overload(signature, context)
        if loaded is None:
            _say_once("Compiling for this CPU, which takes some seconds. Later runs reuse it.")
        return loaded


class _NoCache(NullCache):
    def load_overload(self, signature: Any, context: Any) -> None:
        _say_once(
            "Compiling for this CPU, which takes some seconds. To keep the result for later runs, "
            "set NUMBA_CACHE_DIR to a folder that you can write to."
        )


def compiled(function: Callable[..., Any] | None = None, *, allocates: bool = True) -> Any:
    """For a function that Python calls. One that makes no arrays can skip counting references."""
    if function is None:
        return partial(compiled, allocates=allocates)
    dispatcher = njit(function, nogil=True, no_cfunc_wrapper=True, _nrt=allocates)
    try:
        dispatcher._cache = _DiskCache(function)
    except RuntimeError:
        # Numba has found no folder that it can write to.
        dispatcher._cache = _NoCache()
    return dispatcher


def inlined(function: Callable[..., Any]) -> Any:
    """For a function that only compiled code calls. It is cached as part of its callers."""
    return njit(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def pasted(function: Callable[..., Any]) -> Any:
    """The same for one that mostly calls others. LLVM would optimise those once more for it."""
    return njit(function, inline="always")
