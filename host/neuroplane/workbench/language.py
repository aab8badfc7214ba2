"""Puts the library's sentences into the page's words: a control for a flag, a name for a path.

Only whole phrases are exchanged, so a column that is called --sheet keeps its name. A test looks
through the source for every flag and every file of results, and fails on one that is not here.
"""

import re

from neuroplane.methods.maps.settings import SomSettings
from neuroplane.options import options_of
from neuroplane.output.folder import DEFAULT_PARENT
from neuroplane.wording import isolated

_LABELS = {option.flag: option.label for option in options_of(SomSettings)}

PHRASES = {
    # Reading
    "Mend it, empty it, or use --ignore": "Mend it, empty it, or give its column the role ignored",
    "Give --decimal , or --decimal .": "Choose comma or point under “Decimal mark”",
    "is one sample, add --transpose": "is one sample, tick “Samples are in columns”",
    "choose a sheet with --sheet": "choose a sheet under “Sheet”",
    "Give another --encoding": "Choose another under “Encoding”",
    # Roles
    "Name their column with --label, or use the criterion reconstruct": (
        "Give their column the role label under Data, or set “Criterion” to reconstruct"
    ),
    "FactorMiner requires y to be passed, but the target y is None. Name the outcome's column "
    "with --label, or with --target if it is a number": (
        "Give the outcome's column the role label under Data, or target if it is a number"
    ),
    "name their column with --label and the outcome with --class, or a numeric outcome with "
    "--target": (
        "choose the outcome under “Class”, or give a numeric outcome the role target under Data"
    ),
    "name the columns to predict with --target": (
        "give the columns to predict the role target under Data"
    ),
    "name the responses with --target, or give a --model": (
        "give the responses the role target under Data"
    ),
    # Settings
    "Choose one with --class": "Choose one under “Class”",
    "trained alone, with --class": "trained alone: choose it under “Class” in Train",
    "train with --normalise columns": "set “Normalise” to columns in Train",
    **{
        f"--{flag} sets up a projection, so it needs --reduce": (
            f"“{_LABELS[flag]}” sets up a projection, so choose one under “{_LABELS['reduce']}”"
        )
        for flag in ("dims", "power", "sphere")
    },
    # Circle segments
    "give --maximise or --minimise, and hold the other column with --where": (
        "choose “Maximise” or “Minimise”, and hold the other column with a limit"
    ),
    "make a model with `neuroplane train`": "train one with the method Model",
    "A --model from `train` searches between them": (
        "To search between them, train a model with the method Model, and start again"
    ),
    "--extrapolate asks the model": "“Extrapolate”, under Train, asks the model",
    "--extrapolate searches there too": "“Extrapolate”, under Train, searches there too",
    "--continuous allows fractions": "“Continuous”, under Train, allows fractions",
    # Devices. A board is flashed from a terminal.
    "a port that `neuroplane devices` lists": "a port in the list under “Device”",
    "Run `neuroplane flash BOARD`": "In a terminal, run “neuroplane flash BOARD”",
    "bitstream with `neuroplane flash BOARD`": "bitstream: “neuroplane flash BOARD” in a terminal",
    # Files of results
    "range, marked in points.csv": "range, marked so in the table",
    "clusters.csv describes ": "The map has ",
}
_PHRASE = re.compile("|".join(map(re.escape, sorted(PHRASES, key=len, reverse=True))))
_OWN_FOLDERS = r"[/\\]workbench[-\d]*[/\\](\d+-\w+[/\\](results[/\\])?)?"


def on_page(sentence: str) -> str:
    """Every error, summary line and finding goes through here before it is shown."""
    sentence = re.sub(re.escape(str(DEFAULT_PARENT.absolute())) + _OWN_FOLDERS, "", sentence)
    return isolated(_PHRASE.sub(lambda found: PHRASES[found[0]], sentence))
