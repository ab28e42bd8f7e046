"""This module turns punctuated text into words as a recogniser would give them."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

from streampunct import StreampunctError
from streampunct.text.languages import language_of

_SAMPLES = Path(__file__).parents[1] / "examples" / "samples"
_WITHOUT_MARKS = regex.compile(r"\w(?:.*\w)?")


class Speech:
    """A `Speech` holds a text's words in lower case and without marks, for any number of speakers to say."""

    def __init__(self, lang: str, paths: Sequence[Path] = ()) -> None:
        """Each file gives equally many words. With no files, it reads the project's own sample of that language."""
        self.language = language_of(lang)
        self.paths = paths or [_SAMPLES / f"{lang}.txt"]
        texts = [self._words_of(path) for path in self.paths]
        length = min(map(len, texts))
        self.words = [word for text in texts for word in text[:length]]

    def voices(self, count: int) -> list[Iterator[str]]:
        """Endless speakers, who start at places spread evenly over the text."""
        return [self._words_from(number * len(self.words) // count) for number in range(count)]

    def text(self, length: int) -> str:
        return " ".join(itertools.islice(self._words_from(0), length))

    def _words_of(self, path: Path) -> list[str]:
        pieces = self.language.split(path.read_text(encoding="utf-8-sig").lower())
        if not (words := [word[0] for word in map(_WITHOUT_MARKS.search, pieces) if word]):
            raise StreampunctError(f"{path} holds no words")
        return words

    def _words_from(self, first: int) -> Iterator[str]:
        return (self.words[place % len(self.words)] for place in itertools.count(first))
