"""Where compiled simulators and bitstreams are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    return (
        Path(os.environ.get("NEUROPLANE_CACHE") or user_cache_path("neuroplane")).absolute() / name
    )
