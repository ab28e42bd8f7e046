"""One stream with no I/O and no clock: commands in, updates out. Every way into the product is a shell around this."""

from streampunct.engine import decoder
from streampunct.engine.commands import END, FLUSH, IDLE, PARTIAL, WORDS, Command, Heard
from streampunct.engine.draft import Draft
from streampunct.engine.engine import Engine
from streampunct.engine.options import Options
from streampunct.engine.scheduler import Task
from streampunct.engine.transcript import Transcript
from streampunct.engine.updates import Update


class Session:
    def __init__(self, engine: Engine, options: Options, drafts: bool = True) -> None:
        """Without `drafts`, no tentative text is worked out."""
        self.engine, self.options, self.drafts = engine, options, drafts
        self.given_options = options.given()
        self.transcript = Transcript(engine, options)
        self.partial: list[Heard] = []
        self._draft: Draft | None = None

    @property
    def has_open_words(self) -> bool:
        return bool(self.transcript.open)

    @property
    def words_committed(self) -> int:
        return self.transcript.count - len(self.transcript.open)

    def adopt(self, later: "Session") -> None:
        """Goes on from where another session has got to."""
        self.transcript, self.partial, self._draft = later.transcript, later.partial, None

    def apply(self, command: Command) -> Task[Update]:
        """Finish one command's task before starting the next."""
        kind, transcript = command.kind, self.transcript
        if kind == PARTIAL:
            self.partial = command.words
        else:
            self._draft = None
            if kind == WORDS or command.takes_partial:
                words, self.partial = command.words if kind == WORDS else self.partial, []
                yield from transcript.read(words)
            if kind == IDLE:
                yield from transcript.settle(decoder.IDLE, self.partial)
            elif kind != WORDS and command.end_sentence:
                yield from transcript.close_turn()
            elif kind != WORDS:
                yield from transcript.settle(decoder.NO_EVIDENCE, self.partial)
        update = transcript.typesetter.take(flushed=kind in (FLUSH, END))
        if self.drafts and self.partial:
            self._draft = self._draft or Draft(transcript)
            update.tentative = yield from self._draft.text_of(self.partial)
        elif self.drafts:
            update.tentative = transcript.tentative()
        return update
