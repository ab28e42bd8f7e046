"""The tagger's verdicts on every open token at every step, as a lane that `reports_all` leaves them."""

import numpy as np

from streampunct.batch.steps import VERDICT, Verdict, verdicts_in


class Trail:
    def __init__(self, records: bytearray, position: int) -> None:
        """`position` counts the tokens read by the last step. Every later step than the first reads one, or a blank."""
        self._records, self._verdicts = np.frombuffer(records, VERDICT), list(verdicts_in(records))
        [last_rows] = np.nonzero(self._records["age"] == self._records["saw_blank"])  # a blank has no verdict
        saw_blank = self._records["saw_blank"][last_rows]
        tokens_read = np.cumsum(~saw_blank)
        newest = position - 1 - (tokens_read[-1] - tokens_read)
        self.newest: list[int] = newest.tolist()  # for each step, the position of the last token read
        self.saw_blank: list[bool] = saw_blank.tolist()
        self._offsets: list[int] = (last_rows - newest).tolist()

    def __len__(self) -> int:
        return len(self.newest)

    def verdict(self, step: int, token: int) -> Verdict:
        """The token must have been open at that step."""
        return self._verdicts[self._offsets[step] + token]

    def records(self, step: int, tokens: list[int]) -> np.ndarray:
        return self._records[np.add(tokens, self._offsets[step])]
