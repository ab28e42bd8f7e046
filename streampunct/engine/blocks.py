"""Long input, gathered a block at a time, with the places at which a block can be cut into segments."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from streampunct.engine.commands import WORDS, Command, Heard
from streampunct.engine.lane import RENEWAL, REPLAY
from streampunct.engine.session import Session
from streampunct.model.shape import WINDOW

# In plain words, which take about 15 bytes each. Each of 256 segments is then long enough to repay its replay.
BLOCK_WEIGHT = 256 * 5 * RENEWAL
_OBJECT_WEIGHT = 5  # of a command, of a word with times, and of one that will come out as a `Word`
_LETTERS_TO_A_WORD = 16
_OVERLAP = 24  # tokens that a segment judges before its own, for its commits to fall into step

Item = Heard | Command


class Place(NamedTuple):
    item: int
    position: int  # tokens before it
    words: int  # before it


class Seam(NamedTuple):
    """Where a segment starts to read, to judge and to own its words."""

    reads: Place
    judges: Place
    owns: Place


class Block(NamedTuple):
    items: list[Item]
    seams: list[Seam]  # one after each renewal, where the replay is shortest


def items_of(commands: Iterable[Command]) -> Iterator[Item]:
    for command in commands:
        yield from command.words if command.kind == WORDS and command.words else [command]


def next_block(session: Session, source: Iterator[Item]) -> Block:
    """Counts tokens and words as the session will. A miscount costs time, but changes no result."""
    transcript, lookup, is_tail = session.transcript, session.engine.lexicon.lookup, session.engine.language.is_tail
    position, count, after_word = transcript.lane.position, transcript.count, session.has_open_words
    first = (position + RENEWAL + REPLAY) // RENEWAL * RENEWAL + WINDOW
    dues = (full + offset for full in itertools.count(first, RENEWAL) for offset in (-REPLAY - 1, 0, _OVERLAP))
    due, partial, weight = next(dues), session.partial, 0
    plain_weight = _OBJECT_WEIGHT if transcript.typesetter.keeps_words else 1
    items: list[Item] = []
    places: list[Place] = []

    def pass_word(word: Heard) -> str:
        nonlocal position, count, after_word
        entry = lookup(word if isinstance(word, str) else word[0])
        if entry.tokens and not (after_word and is_tail(entry.written)):
            position, count, after_word = position + len(entry.tokens), count + 1, True
        return entry.written

    for item in source:
        if isinstance(item, Command):
            for word in partial if item.takes_partial else ():
                pass_word(word)
            if item.words or item.kind == WORDS or item.takes_partial:
                partial = item.words
            after_word = after_word and bool(item.words)
            weight += _OBJECT_WEIGHT * (1 + len(item.words))
        else:
            position_before, count_before, partial = position, count, []
            written = pass_word(item)
            if position > due and count > count_before:
                places.append(Place(len(items), position_before, count_before))
                due = next(dues)
            # The lexicon's copy is kept, so that a block holds each common word once.
            item, own_weight = (written, plain_weight) if isinstance(item, str) else (item, _OBJECT_WEIGHT)
            weight += own_weight + len(written) // _LETTERS_TO_A_WORD
        items.append(item)
        if weight >= BLOCK_WEIGHT:
            break
    return Block(items, list(map(Seam, places[::3], places[1::3], places[2::3])))
