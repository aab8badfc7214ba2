"""Files of 16-bit words, as `$readmemh` reads them."""

import re
from pathlib import Path

import numpy as np

from neuroplane.errors import InputError
from neuroplane.wording import shortened
from neuroplane_reference.formats import Words

# Always four digits, so that a list in decimal is not taken for one. The stream's answers have
# eight, of which the first four repeat the sign.
_WORD = re.compile(r"(?:0x)?(?:0000(?=[0-7])|ffff(?=[89a-f]))?([0-9a-f]{4})", re.I)


def hex_lines(words: Words) -> str:
    return "".join(f"{word:04x}\n" for word in words.astype(np.uint16).tolist())


def read_words(path: str | Path) -> Words:
    """A file whose name ends in .bin holds them as they lie in a little-endian memory."""
    path = Path(path).expanduser()
    content = path.read_bytes()
    if path.suffix.lower() == ".bin":
        if len(content) % 2:
            raise InputError(f"{path} has an odd number of bytes, and a word has two")
        return np.frombuffer(content, "<i2")
    words: list[int] = []
    for token in re.findall(
        r"[^\s,]+", re.sub(r"//.*", "", content.decode("utf-8-sig", "replace"))
    ):
        if (found := _WORD.fullmatch(token)) is None:
            raise InputError(
                f"{path}: word {len(words) + 1} is {shortened(token)!r}, and should be four "
                "hexadecimal digits, as in weights.hex"
            )
        words.append(int(found[1], 16))
    return np.array(words, np.uint16).view(np.int16)
