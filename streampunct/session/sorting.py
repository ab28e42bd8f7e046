"""The first stage of a stream: tells speech from asides, fillers and spoken marks, and hands each word to the hearing.

Most words go straight through. One that could open several things, such as "question" or "[", is held for the next few.
"""

import copy
from collections.abc import Iterable
from typing import Any, Self

from streampunct.batch.decoder import CLAMPED, IDLE
from streampunct.batch.lexicon import Entry, Lexicon
from streampunct.rewrite.asides import follows_pause
from streampunct.rewrite.dictation import Effect, SpokenMark
from streampunct.rewrite.sorter import Kind, Place, Sorted, Sorter
from streampunct.rewrite.traits import Trait
from streampunct.session.commands import Heard
from streampunct.session.hearing import Hearing
from streampunct.session.noting import CONTEXT, Noting
from streampunct.session.open_words import LONGEST_TAIL, NO_NOTES, OpenWord
from streampunct.session.options import Options
from streampunct.text.languages import LINE_BREAK
from streampunct.text.marks import CLASS_OF, COMMA, SENTENCE_ENDS, label_of
from streampunct.text.scripts import ScriptWatch

_IN_PAIRS = Trait.PAIRS | Trait.STUTTERS | Trait.REPEATS  # these matter only beside another word of their kind


class Sorting:
    def __init__(self, hearing: Hearing, options: Options) -> None:
        self.hearing = hearing
        self._lexicon: Lexicon = hearing.lane.engine.lexicon
        self._keeps_marks, self._splits_speakers = options.existing == "keep", options.speakers == "split"
        self._drops_tags = "tags" in options.rewrite
        self._sorter = Sorter(self._lexicon.glossary, options.rewrite, options.phrases)
        self._noting = Noting(self._lexicon.glossary, options)
        self._traits = self._sorter.traits | self._noting.traits | Trait.TAIL | Trait.FOREIGN
        self.script = ScriptWatch(self._lexicon.language.code)
        self.held: list[OpenWord] = []
        self._places: list[Place] = []  # of the held words
        self._place = Place.TURN_START  # of the next
        self._is_alert = True  # the next word needs care, whatever it is

    def fork(self) -> Self:
        twin = copy.copy(self)
        twin.hearing, twin._noting, twin.script = self.hearing.fork(), self._noting.fork(), copy.copy(self.script)
        twin.held, twin._places = self.held.copy(), self._places.copy()
        return twin

    def hear(self, heard_words: Iterable[Heard]) -> None:
        hearing, lookup, traits, openers = self.hearing, self._lexicon.lookup, self._traits, self._sorter.phrase_openers
        for heard in heard_words:
            given, start, end, speaker = (heard, None, None, None) if isinstance(heard, str) else heard
            entry = lookup(given)
            if (
                self._is_alert
                or (entry.traits & traits and self._needs_care(entry))
                or (speaker is not None and speaker != hearing.speaker)
                or (openers and entry.keys[0] in openers)
            ):
                self._hear_with_care(OpenWord(given, entry, 0, 0, False, start, end, speaker))
            else:
                hearing.add(given, entry, start, end, speaker)

    def release(self) -> None:
        """Sorts the held words with no more to go on."""
        if self.held:
            self._sort_held(is_closed=True)

    def end_turn(self) -> None:
        self.release()
        self._close_turn()
        self._place = Place.LINE_START if self._place is Place.LINE_START else Place.TURN_START
        self._is_alert = True
        self.script.end_turn(self.hearing.count)

    def save(self) -> dict[str, Any]:
        """What is at rest is left out, since a checkpoint may be written for every word."""
        saved = {
            "held": [word.save() | {"place": place} for word, place in zip(self.held, self._places, strict=True)],
            "place": self._place,
            "script": self.script.save(),
        }
        return {name: value for name, value in (saved | self._noting.save()).items() if value}

    def restore(self, saved: dict[str, Any]) -> None:
        self.held = [OpenWord.restored(word, self._lexicon) for word in saved.get("held", [])]
        self._places = [Place(word["place"]) for word in saved.get("held", [])]
        self._place = Place(saved.get("place", Place.INSIDE))
        self.script.restore(saved.get("script"))
        self._noting.restore(saved)
        self._update_alert()

    def _needs_care(self, entry: Entry) -> bool:
        traits = entry.traits & self._traits
        if traits & ~_IN_PAIRS:
            return True
        if not (last := self.hearing.last):
            return False
        if traits & last.entry.traits & Trait.PAIRS or (traits & Trait.STUTTERS and entry.key == last.entry.key):
            return True
        return bool(traits & Trait.REPEATS) and entry.keys[0] in self.hearing.history.last_keys(3)

    def _hear_with_care(self, word: OpenWord) -> None:
        entry, hearing = word.entry, self.hearing
        if word.given == LINE_BREAK:
            self._place = Place.LINE_START
        elif self.held and (not entry.tokens or (entry.is_tail and len(self.held[-1].given) < LONGEST_TAIL)):
            self.held[-1] = self.held[-1].with_tail(entry, self._lexicon, self._keeps_marks)
            self._sort_held(is_closed=False)
        elif hearing.is_tail(entry):
            hearing.add_tail(entry)
            self._noting.close_brackets(hearing, entry.written)
        else:
            if word.speaker is not None:
                if self._splits_speakers and hearing.speaker not in (None, word.speaker):
                    self.end_turn()
                hearing.speaker = word.speaker
            self.held.append(word)
            self._places.append(self._place)
            self._place = Place.INSIDE
            self._sort_held(is_closed=False)
        self._update_alert()

    def _update_alert(self) -> None:
        self._is_alert = bool(self.held) or self._place is not Place.INSIDE or self._noting.is_alert

    def _sort_held(self, is_closed: bool) -> None:
        while self.held:
            before = self.hearing.recent_keys(CONTEXT)
            found = self._sorter.first([word.entry for word in self.held], self._places, before, is_closed)
            if not found:
                return
            words, place = self.held[: found.length], self._places[0]
            del self.held[: found.length], self._places[: found.length]
            self._hand_on(words, found, before)
            is_aside = found.kind is Kind.ASIDE or (found.kind is Kind.LABEL and not words[-1].entry.mark)
            if is_aside and self._places:  # a line still starts after a timestamp, or after ">>"
                self._places[0] = max(self._places[0], place)
            elif is_aside:
                self._place = max(self._place, place)
        self._update_alert()

    def _hand_on(self, words: list[OpenWord], found: Sorted, before: list[str]) -> None:
        hearing = self.hearing
        if follows_pause(words[0].given) and (last := hearing.last) and not (last.notes and last.notes.evidence):
            hearing.note_last(evidence=IDLE)
        if found.kind is Kind.SPEECH:
            self._noting.add(hearing, words[0], before)
            if (entry := words[0].entry).foreign:
                self.script.add(entry.key, entry.foreign, hearing.count)
        elif found.kind is Kind.PHRASE:
            self._noting.add_phrase(hearing, words, found.spellings)
        elif found.kind is Kind.LABEL:
            self._close_turn()
            for word in words:
                hearing.add_silent(word, word.entry.written)
        elif found.kind is Kind.ASIDE and not self._drops_tags:
            self._pass_through(words)
        else:
            if found.spoken_mark:
                self._obey(found.spoken_mark)
            elif self._keeps_marks:
                self._inherit_mark(words[-1].entry, is_filler=found.kind is Kind.FILLER)
            for word in words:
                hearing.add_silent(word)

    def _pass_through(self, words: list[OpenWord]) -> None:
        """Only a mark after the whole aside is the sentence's."""
        *inside, last = words
        for word in inside:
            self.hearing.add_silent(word, word.entry.written)
        written = last.entry.written
        mark = last.entry.mark if written.endswith(last.entry.mark) else ""
        if self._keeps_marks:
            self.hearing.add_silent(last, written, mark)
        else:
            self.hearing.add_silent(last, written.removesuffix(mark))

    def _inherit_mark(self, dropped: Entry, is_filler: bool) -> None:
        """The commas around "um" go with it. Any other mark passes to the word before."""
        last = self.hearing.last
        if not dropped.mark:
            return
        has_comma = last and CLASS_OF[last.entry.label] == COMMA
        if is_filler and dropped.label not in SENTENCE_ENDS:
            if last and last.entry.label == COMMA:
                self.hearing.forget_last_mark()
            return
        if has_comma:
            self.hearing.forget_last_mark()
        if not last or has_comma or not last.entry.mark:
            self.hearing.add_tail(self._lexicon.lookup(dropped.mark))

    def _obey(self, spoken: SpokenMark) -> None:
        hearing, text = self.hearing, spoken.text
        notes = (last.notes or NO_NOTES) if (last := hearing.last) else None
        if spoken.effect is Effect.OPENER:
            self._noting.prefix = (self._noting.prefix + text)[:LONGEST_TAIL]
        elif spoken.effect is Effect.BREAK:
            self._close_turn()
            self._noting.line_breaks = min(self._noting.line_breaks + len(text), 2)
        elif notes is None:
            (hearing.add_late_mark if spoken.effect is Effect.MARK else hearing.add_late_closer)(text)
        elif spoken.effect is Effect.CLOSER:
            hearing.note_last(suffix=(notes.suffix + text)[:LONGEST_TAIL], is_quoted=True)
        else:  # a second mark corrects the first
            suffix = notes.suffix.replace(notes.mark or "", "") + text
            hearing.note_last(suffix=suffix, mark=text, evidence=CLAMPED + label_of(text))

    def _close_turn(self) -> None:
        self.hearing.end_turn()
        self._noting.end_turn()
