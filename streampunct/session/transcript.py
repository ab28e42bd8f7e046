"""A stream's final words, from arrival to commit: they are sorted and heard, then judged, then written."""

import copy
from bisect import bisect_left
from dataclasses import replace
from operator import attrgetter
from typing import Any, Self

from streampunct.batch.decoder import CLAMPED, NO_EVIDENCE
from streampunct.batch.engine import Engine
from streampunct.batch.lane import NEVER_SURE, CommitRule, Lane
from streampunct.batch.scheduler import Task
from streampunct.batch.steps import Verdict, finished_of_last, verdicts_in
from streampunct.session.commands import Heard
from streampunct.session.hearing import Hearing
from streampunct.session.open_words import LateMark, OpenWord
from streampunct.session.options import Options
from streampunct.session.pacing import Pacing, Waiting
from streampunct.session.sorting import Sorting
from streampunct.session.trail import Trail
from streampunct.session.typesetter import Typesetter
from streampunct.text.marks import LABELS, NONE, SENTENCE_ENDS

_INDEX = attrgetter("index")


class Transcript:
    def __init__(self, engine: Engine, options: Options, keeps_words: bool) -> None:
        self._engine = engine
        options = options.resolved(engine.folder)
        threshold = options.threshold or 0.0
        doubt = 1 - threshold if threshold < 1 else NEVER_SURE
        self._rule = CommitRule(doubt, options.lookahead, engine.decoder.allow(options.labels))
        self._takes_dictation = "dictation" in options.rewrite
        self._consults = engine.consultant is not None
        self._guesses_capitals = options.casing != "off"
        lane_rule = self._rule._replace(doubt=NEVER_SURE) if self._consults else self._rule  # then `Pacing` decides
        self.hearing = Hearing(Lane(engine, lane_rule), options)
        self.sorting = Sorting(self.hearing, options)
        self.typesetter = Typesetter(engine, options, keeps_words)
        self._verdicts: list[Verdict] = []  # one for each of the hearing's words that has been judged
        self._due = 0  # how many of those have committed, and wait only to be written
        self._finished = 0.0  # at the newest word

    def fork(self, is_final: bool) -> Self:
        """What a fork writes is tentative and waits for no encoder, unless it `is_final`."""
        twin = copy.copy(self)
        twin.sorting, twin.typesetter = self.sorting.fork(), self.typesetter.fork()
        twin.hearing = twin.sorting.hearing
        twin._consults = self._consults and is_final
        return twin

    def release(self) -> None:
        self.hearing.lane.release()

    def read(self, words: list[Heard]) -> Task[None]:
        self.sorting.hear(words)
        yield from self.judge()
        self.write()

    def judge(self, commits_all: bool = False, commits_none: bool = False) -> Task[None]:
        """Runs the steps that hearing has added. The commit rule follows every token, so packaging changes nothing."""
        hearing = self.hearing
        lane, words = hearing.lane, hearing.words
        if not lane.steps:
            return
        first = lane.first_open
        lane.verdicts = records = bytearray()
        lane.reports_all = self._consults
        yield lane
        if self._consults and not commits_none:
            yield from self._pace(Trail(records, hearing.position), commits_all)
        else:
            first_open = hearing.position if commits_all else lane.first_open
            self._verdicts = verdicts = list(verdicts_in(records))
            self._due = first_open - first
            if len(verdicts) != len(words):  # some word has several tokens, or one that is written was judged again
                self._verdicts = [verdicts[word.last_token - first] for word in words]
                self._due = bisect_left(words, first_open, key=attrgetter("last_token"))
        if hearing.silent:
            self._choose_late_mark(next(verdicts_in(records))[0])
        if not commits_all and words:
            self._finished = finished_of_last(records)
        hearing.history.trim(hearing.position)

    def write(self, before_index: int | None = None) -> None:
        """Hands the words that have committed to the typesetter, or only those before an index."""
        words, silent = self.hearing.words, self.hearing.silent
        count = self._due if before_index is None else min(self._due, bisect_left(words, before_index, key=_INDEX))
        if silent:
            stops = [self.hearing.count, before_index, words[count].index if count < len(words) else None]
            silent_count = bisect_left(silent, min(stop for stop in stops if stop is not None), key=_INDEX)
            if count or silent_count:
                self.typesetter.commit(words[:count], self._verdicts, silent[:silent_count])
            del silent[:silent_count]
        elif count:
            self.typesetter.commit(words[:count], self._verdicts)
        if count:
            del words[:count]
            self._verdicts, self._due = self._verdicts[count:], self._due - count

    def commit_open(self, evidence: int, context: list[Heard]) -> Task[None]:
        """Commits every word on the best guess. `evidence` is on the last word, unless `context` follows it."""
        hearing, typesetter = self.hearing, self.typesetter
        self.sorting.release()
        yield from self.judge()  # a flush may have just taken a partial as final
        self.write()
        if hearing.words:
            yield from self._judge_in_context(context[: self._rule.lookahead]) if context else self._judge_all(evidence)
            label, case, confidence = self._verdicts[-1]
            if withholds := self._may_be_dictated(hearing.words[-1]):
                self._verdicts[-1] = NONE, case, confidence
            self.write()
            withholds = withholds and typesetter.unmarked
            is_closed = typesetter.opens_sentence or (withholds and label in SENTENCE_ENDS)
            hearing.close_words(label, turn_closed=is_closed, takes_late_mark=typesetter.unmarked)
            hearing.withheld_mark = self._engine.language.signs[label] if withholds else None
        typesetter.release()

    def tentative(self) -> str:
        """It leaves out the words that the sorting holds: for those, see `glance`."""
        hearing = self.hearing
        return self.typesetter.preview(hearing.words, self._verdicts, hearing.silent) + (hearing.withheld_mark or "")

    def glance(self) -> Task[tuple[str, float]]:
        """The tentative text and `finished`, as if the words that the sorting holds were the last."""
        if not self.sorting.held:
            return self.tentative(), self.finished
        ahead = self.fork(is_final=False)
        try:
            ahead.sorting.release()
            yield from ahead.judge()
            ahead.write()
            return ahead.typesetter.text + ahead.tentative(), ahead.finished
        finally:
            ahead.release()

    @property
    def first_unwritten(self) -> int:
        """The index of the first word that no update has had."""
        if (held := self.typesetter.first_held) is not None:
            return held
        return self.hearing.words[0].index if self.hearing.words else self.hearing.count

    @property
    def finished(self) -> float:
        """The chance that the sentence is complete, if the speaker stops here."""
        hearing = self.hearing
        if hearing.words and ((last := hearing.words[-1]).entry.mark or last.notes):
            given_label = hearing.evidence_on(last, NO_EVIDENCE) - CLAMPED
            if given_label in LABELS[1:]:
                return float(given_label in SENTENCE_ENDS)
        return 1.0 if hearing.turn_closed and hearing.position else self._finished

    def save(self) -> dict[str, Any]:
        hearing = self.hearing
        return {
            "history": hearing.history.lines.decode(),
            "lane": hearing.lane.save(),
            "hearing": hearing.save(),
            "sorting": self.sorting.save(),
            "typesetter": self.typesetter.save(),
            "finished": self._finished,
        }

    def restore(self, saved: dict[str, Any]) -> Task[None]:
        hearing, lane = self.hearing, self.hearing.lane
        self.typesetter.restore(saved["typesetter"])
        hearing.restore(saved["hearing"], saved["history"], saved["lane"]["position"])
        hearing.takes_late_mark = self.typesetter.unmarked
        self.sorting.restore(saved["sorting"])
        if lane.steps:
            yield lane
        lane.restore(saved["lane"])
        if hearing.words:
            hearing.review()
            yield from self.judge(commits_none=True)
        self._finished = saved.get("finished", self._finished)

    def _choose_late_mark(self, label: int) -> None:
        """A turn has ended after its last word was written. That word was judged again, ahead of any other."""
        silent = self.hearing.silent
        for place, late in enumerate(silent):
            if isinstance(late, LateMark) and late.mark is None:
                silent[place] = replace(late, mark=self._engine.language.signs[label] if label in SENTENCE_ENDS else "")

    def _pace(self, trail: Trail, commits_all: bool) -> Task[None]:
        """A large model's verdicts. The words that go on waiting have the tagger's latest."""
        words = self.hearing.words
        last_tokens = [word.last_token for word in words]
        may_be_name = [self._guesses_capitals and word.entry.tokens[-1].may_be_name for word in words]
        waiting = Waiting(last_tokens, may_be_name)
        pacing = Pacing(self._engine, self._rule, self.hearing.history, trail, waiting, commits_all)
        self._verdicts = [verdict for decision in (yield from pacing.decisions()) for verdict in decision.verdicts]
        self._due = len(self._verdicts)
        self._verdicts += [trail.verdict(len(trail) - 1, token) for token in last_tokens[self._due :]]

    def _judge_in_context(self, context: list[Heard]) -> Task[None]:
        """A fork reads on into the partial, and its verdicts on our words are taken over."""
        words, ahead = self.hearing.words, self.fork(is_final=True)
        try:
            ahead.sorting.hear(context)
            ahead.sorting.release()
            judged = ahead.hearing.words[: len(words)]
            yield from ahead.judge()
            verdicts = ahead._verdicts[: ahead._due]
            ahead.write()
            if ahead.hearing.words:
                yield from ahead._judge_all(NO_EVIDENCE)
        finally:
            ahead.release()
        words[:] = [replace(own, loses_capitals=it.loses_capitals) for own, it in zip(words, judged, strict=True)]
        self._verdicts, self._due = (verdicts + ahead._verdicts)[: len(words)], len(words)

    def _judge_all(self, evidence: int) -> Task[None]:
        self.hearing.review(self.hearing.evidence_on(self.hearing.words[-1], otherwise=evidence))
        yield from self.judge(commits_all=True)

    def _may_be_dictated(self, word: OpenWord) -> bool:
        """Whether a word's mark is only the tagger's guess, in a stream whose speaker may yet say it."""
        return self._takes_dictation and self.hearing.evidence_on(word, NO_EVIDENCE) - CLAMPED not in LABELS
