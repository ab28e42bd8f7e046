"""One stream with no I/O and no clock: commands in, updates out. Every way into the product is a shell around this."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from streampunct.batch import decoder
from streampunct.batch.engine import Engine
from streampunct.batch.scheduler import Task
from streampunct.errors import StreampunctError
from streampunct.session.commands import END, FLUSH, IDLE, PARTIAL, WORDS, Command, Heard
from streampunct.session.draft import Draft
from streampunct.session.options import Options
from streampunct.session.transcript import Transcript
from streampunct.session.updates import Update


def stream_closed() -> StreampunctError:
    return StreampunctError("the stream is closed: open a new one", "stream_closed")


class Session:
    """Finish one command's task before starting the next."""

    def __init__(self, engine: Engine, options: Options, drafts: bool = True, keeps_words: bool = True) -> None:
        """Without `drafts`, no tentative text is worked out. Without `keeps_words`, updates have only their text."""
        self.engine, self.options, self._drafts = engine, options, drafts
        self._given_options = options.given()
        self._transcript = Transcript(engine, options, keeps_words)
        self._partial: list[Heard] = []
        self._draft: Draft | None = None
        self._tasks_running, self._closed = 0, False

    @property
    def has_open_words(self) -> bool:
        return self.words_committed < self.words_heard

    @property
    def words_heard(self) -> int:
        return self._transcript.hearing.count + len(self._transcript.sorting.held)

    @property
    def words_committed(self) -> int:
        return self._transcript.first_unwritten

    def idle_at(self, last_word_at: float) -> float | None:
        """When silence will commit the open words, in seconds on the caller's clock. None if it has nothing to do."""
        return last_word_at + self.options.idle if self.options.idle and self.has_open_words else None

    def close(self) -> None:
        """Gives back the session's memory in the tagger, once any task is over. Its owner must call this."""
        self._closed = True
        if not self._tasks_running:
            self._drop_draft()
            self._transcript.release()

    def apply(self, command: Command) -> Task[Update]:
        transcript = self._transcript
        self._begin_task()
        try:
            self._hear(command)
            if not command.end_sentence:
                evidence = decoder.IDLE if command.kind == IDLE else decoder.NO_EVIDENCE
                yield from transcript.commit_open(evidence, self._partial)
            yield from transcript.judge()
            transcript.write()
            update = self._take(flushed=command.kind in (FLUSH, END))
            if self._drafts and self._partial:
                self._draft = self._draft or Draft(transcript)
                update.tentative, update.finished = yield from self._draft.read(self._partial)
            elif transcript.sorting.held:
                tentative, update.finished = yield from transcript.glance()
                update.tentative = tentative if self._drafts else ""
            else:
                update.tentative = transcript.tentative() if self._drafts else ""
                update.finished = transcript.finished
            return update
        finally:
            self._end_task()

    def apply_known(self, commands: Iterable[Command]) -> Task[list[Update]]:
        """Commands that are all at hand, so that the tagger can take them in one pass. Only flushes part updates."""
        updates: list[Update] = []
        turn_ends: list[int] = []
        self._begin_task()
        try:
            for command in commands:
                if not command.end_sentence:  # it commits by itself, so all before it must be written
                    updates += yield from self._written_turns(turn_ends)
                    updates.append((yield from self.apply(command)))
                    continue
                self._hear(command)
                if command.kind in (FLUSH, END):
                    turn_ends.append(self.words_heard)
                if not self.has_open_words:  # a closing mark may come next, which belongs to a later update
                    updates += yield from self._written_turns(turn_ends)
            updates += yield from self._written_turns(turn_ends)
            return [*updates, (yield from self.apply(Command(PARTIAL, self._partial)))]
        finally:
            self._end_task()

    def save(self) -> dict[str, Any]:
        return {"options": self._given_options, "partial": self._partial} | self._transcript.save()

    def restore(self, saved: dict[str, Any]) -> Task[None]:
        self._partial = [word if isinstance(word, str) else tuple(word) for word in saved["partial"]]
        yield from self._transcript.restore(saved)

    def _begin_task(self) -> None:
        if self._closed and not self._tasks_running:
            raise stream_closed()
        self._tasks_running += 1

    def _end_task(self) -> None:
        self._tasks_running -= 1
        if self._closed:
            self.close()

    def _hear(self, command: Command) -> None:
        kind, transcript = command.kind, self._transcript
        if kind == PARTIAL:
            self._partial = command.words
            return
        if self._draft:
            self._drop_draft()
        if kind == WORDS or command.takes_partial:
            words, self._partial = command.words if kind == WORDS else self._partial, []
            transcript.sorting.hear(words)
        if kind != WORDS and command.end_sentence:
            transcript.sorting.end_turn()

    def _written_turns(self, turn_ends: list[int]) -> Task[list[Update]]:
        """An update for each turn that has ended, by the count of words at its end. It empties `turn_ends`."""
        transcript, updates = self._transcript, []
        yield from transcript.judge()
        for end in turn_ends:
            transcript.write(before_index=end)
            updates.append(replace(self._take(flushed=True), finished=1.0))
        turn_ends.clear()
        transcript.write()
        return updates

    def _take(self, flushed: bool) -> Update:
        update, script = self._transcript.typesetter.take(flushed), self._transcript.sorting.script
        if script.warning:
            update.warning, script.warning = script.warning, ""
        return update

    def _drop_draft(self) -> None:
        if self._draft:
            self._draft.release()
            self._draft = None
