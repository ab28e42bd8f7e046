"""What the model sees of a word. Training and serving both go through here."""

import re
import unicodedata

SPELLING_BYTES = 16
_EARLY_TONE = re.compile("(o(?=.[ae]$)|u(?=.y$))([\u0300\u0301\u0303\u0309\u0323])(.)$")


def key_of(word: str) -> str:
    """Lower case, one width, and Vietnamese tones placed one way (hòa -> hoà)."""
    if word.isascii():
        return word if word.islower() else word.lower()  # no copy, for the sake of caches
    folded = unicodedata.normalize("NFKC", word).replace("’", "'").lower()
    return unicodedata.normalize("NFC", _EARLY_TONE.sub(r"\1\3\2", unicodedata.normalize("NFD", folded)))


def spelling_of(key: str) -> bytes:
    """The key's last bytes, zero-padded, as the character CNN reads them."""
    return key.encode()[-SPELLING_BYTES:].ljust(SPELLING_BYTES, b"\0")
