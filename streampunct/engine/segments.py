"""Long input at batch speed: cut it into segments and run them side by side.

A segment reads some earlier words first, to guess the state that it starts in. The guess is then compared with the
true state at the end of the segment before, and a segment that guessed wrong is run again. So the result is exactly
that of one stream.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from streampunct.engine.blocks import Block, Item, Place, Seam, items_of, next_block
from streampunct.engine.checkpoint import checkpoint_of
from streampunct.engine.commands import WORDS, Command
from streampunct.engine.decoder import CLAMPS, NO_EVIDENCE
from streampunct.engine.scheduler import Task, run, run_all
from streampunct.engine.session import Session
from streampunct.engine.updates import Update
from streampunct.text.marks import NONE

_RUN_WORDS = 256  # to an update, so that finished text is held as a few strings


def _ignore(_: float) -> None:
    pass


def apply_all(
    session: Session, commands: Iterable[Command], advance: Callable[[float], object] = _ignore
) -> Iterator[Update]:
    """Applies the commands a block at a time. Neighbouring `words` commands share updates.

    `advance` is told what share of the work in hand, taken but not yet done, each part was.
    """
    items = items_of(commands)
    while (block := next_block(session, items)).items:
        yield from _apply_block(session, block, advance)
        del block  # or two would be in memory at once


def apply_items(
    session: Session, items: Iterable[Item], advance: Callable[[int], object] = _ignore
) -> Task[list[Update]]:
    updates = []
    for is_command, run_of_items in itertools.groupby(items, lambda item: isinstance(item, Command)):
        group: Iterator[Any] = run_of_items
        for command in group if is_command else _runs(group):
            updates.append((yield from session.apply(command)))
            advance(1 if is_command else len(command.words))
    return updates


def _runs(words: Iterator[Any]) -> Iterator[Command]:
    while run_of_words := list(itertools.islice(words, _RUN_WORDS)):
        yield Command(WORDS, run_of_words)


def _apply_block(session: Session, block: Block, advance: Callable[[float], object]) -> Iterator[Update]:
    items, left, stretches = block.items, len(block.items), len(block.seams) + 1
    count = min(stretches, session.engine.runner.max_batch)
    seams = [block.seams[number * stretches // count - 1] for number in range(1, count)]
    first_end, *ends = *(seam.owns.item for seam in seams), len(items)
    guesses = [_blank_at(session, seam.reads) for seam in seams]
    starts: dict[Seam, list[Any]] = {}

    def between(start: int, end: int) -> Iterator[Item]:
        return map(items.__getitem__, range(start, end))

    def report(done: int) -> None:
        nonlocal left
        advance(done / left)
        left -= done

    def guessed(guess: Session, seam: Seam, end: int) -> Task[list[Update]]:
        yield from _warm_up(
            guess, between(seam.reads.item, seam.judges.item), between(seam.judges.item, seam.owns.item)
        )
        guess.drafts, starts[seam] = session.drafts, checkpoint_of(guess)
        return (yield from apply_items(guess, between(seam.owns.item, end), report))

    tasks = apply_items(session, between(0, first_end), report), *map(guessed, guesses, seams, ends)
    first, *later = run_all(session.engine, tasks)
    yield from first
    for guess, seam, end, updates in zip(guesses, seams, ends, later, strict=True):
        if starts[seam] == checkpoint_of(session):
            session.adopt(guess)
            yield from updates
        else:
            yield from run(session.engine, apply_items(session, between(seam.owns.item, end)))


def _blank_at(before: Session, place: Place) -> Session:
    session = Session(before.engine, before.options, drafts=False)
    transcript = session.transcript
    transcript.typesetter = before.transcript.typesetter.fork()
    transcript.speaker, transcript.hears_gaps = before.transcript.speaker, before.transcript.hears_gaps
    transcript.count, transcript.turn_closed = place.words, False
    transcript.lane.rebuild_from(place.position)
    return session


def _warm_up(session: Session, to_read: Iterable[Item], to_judge: Iterable[Item]) -> Task[None]:
    transcript, lane = session.transcript, session.transcript.lane
    yield from apply_items(session, to_read)
    lane.muted, lane.evidence = False, bytes([NO_EVIDENCE] * len(transcript.open)) + CLAMPS[NONE]
    yield from apply_items(session, to_judge)
