"""The records that pass between one stream and a batch. Each is bytes to a stream, and a row of an array to a batch."""

import struct

import numpy as np

from streampunct.batch.decoder import CHAIN, NO_EVIDENCE
from streampunct.networks.tagger.renewal import Tokens
from streampunct.networks.tagger.shape import MARKS

# The kinds of step.
TOKEN = 0  # reads a token, judges the open ones, and commits those that are due
BLANK = 1  # shows the tagger the blank that ends a turn, and commits every token
REVIEW = 2  # judges the open tokens again, and changes nothing
REPLAY = 3  # reads a token only to rebuild the tagger's state

_HEAD_BYTES = 4

# What the commit rule needs of a stream.
STATE = np.dtype(
    [
        ("first_open", np.int64),  # the position of the oldest open token
        ("open", np.int64),  # how many there are
        ("doubt", np.float64),  # what a token may keep, for each word that it has waited
        ("lookahead", np.uint8),
        ("allowed", np.uint8),  # the labels, one bit each
        ("chain", np.uint8, CHAIN),  # the open tokens' evidence, newest first, then a clamp to the last committed label
    ],
    align=True,
)
STATE_FIELDS = struct.Struct(f"=qqdBB{CHAIN}s{-(26 + CHAIN) % 8}x")

# What the tagger made of a token, when it was last judged.
VERDICT = np.dtype(
    [
        ("label", np.uint8),
        ("case", np.uint8),
        ("age", np.uint8),  # how many tokens had come after it, with any blank
        ("saw_blank", np.bool_),
        ("evidence", np.uint8),
        ("finished", np.uint16),  # in thousandths: the chance that the sentence is complete if the speaker stops here
        ("confidence", np.float64),
        ("likely", np.float32, MARKS),  # each mark's probability, whether or not it is allowed
    ],
    align=True,
)
Verdict = tuple[int, int, float]  # the label, the case and the confidence
verdicts_in = struct.Struct(f"=BB6xd{4 * MARKS}x").iter_unpack
_finished_at = struct.Struct("=6xH").unpack_from


def finished_of_last(verdicts: bytearray) -> float:
    return _finished_at(verdicts, -VERDICT.itemsize)[0] / 1000


def step_of(kind: int, vector: bytes, opens_sentence: bool = False, evidence: int = NO_EVIDENCE) -> bytes:
    """`evidence` is on the stream's last token before this step, since only now is it complete."""
    return bytes((kind, opens_sentence, evidence, 0)) + vector


def vector_in(step: bytes) -> bytes:
    return step[_HEAD_BYTES:]


def step_layout(width: int) -> np.dtype:
    head = [("kind", np.uint8), ("opens", np.bool_), ("evidence", np.uint8)]
    return np.dtype([*head, ("vector", np.float16, width)], align=True)


def tokens_of(steps: np.ndarray, positions: np.ndarray) -> Tokens:
    return Tokens(steps["vector"], steps["opens"], steps["kind"] == BLANK, positions)
