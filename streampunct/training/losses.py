"""The four losses. Scores are `[rows, words, labels]`, label 0 is "no mark", and a negative label takes no loss."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torchcrf import CRF

from streampunct.errors import StreampunctError, shown
from streampunct.text.casing import LOWER, TITLE

LOSSES = ("cross-entropy", "focal", "crf", "crf-focal")
CASE_WEIGHT = 0.5  # of the loss on capitals, beside that on marks


@dataclass(frozen=True)
class Loss:
    """A choice of loss. Only the focal ones read `gamma` and `alpha`."""

    name: str = "cross-entropy"
    gamma: float = 2.0
    alpha: float = 0.5

    def __post_init__(self) -> None:
        if self.name not in LOSSES:
            raise StreampunctError(f"loss must be one of {', '.join(LOSSES)}, got {shown(self.name)}")
        if not 0 <= self.gamma < float("inf"):
            raise StreampunctError(f"gamma must be 0 or more, got {self.gamma}")
        if not 0 < self.alpha < 1:
            raise StreampunctError(f"alpha must lie between 0 and 1, got {self.alpha}")

    @property
    def uses_crf(self) -> bool:
        return self.name.startswith("crf")

    @property
    def is_focal(self) -> bool:
        return self.name.endswith("focal")

    def on_crf(self) -> "Loss":
        """The same kind of loss through the CRF. Likelihood would offset focal loss's flat scores by dropping marks."""
        return replace(self, name="crf-focal" if self.is_focal else "crf")

    def __call__(self, scores: Tensor, labels: Tensor, mask: Tensor, crf: CRF) -> Tensor:
        """The mean loss of a word. `mask` is off over the padding at the end of a row."""
        scores, labels = scores.float(), labels.masked_fill(~mask, -1)
        if self.name == "crf":
            return crf_likelihood(scores, labels, mask, crf)
        log_p = log_marginals(scores, mask, crf) if self.uses_crf else scores.log_softmax(-1)
        return focal(log_p, labels, self.gamma, self.alpha) if self.is_focal else cross_entropy(log_p, labels)


def cross_entropy(log_p: Tensor, labels: Tensor) -> Tensor:
    return _mean_over(-_log_true(log_p, labels), labels >= 0)


def soft_cross_entropy(scores: Tensor, taught: Tensor, known: Tensor) -> Tensor:
    """Against a teacher's scores, in place of one true label."""
    return _mean_over(-(taught.softmax(-1) * scores.log_softmax(-1)).sum(-1), known)


def focal(log_p: Tensor, labels: Tensor, gamma: float, alpha: float) -> Tensor:
    """Cross-entropy damped by (1 - p) ** gamma, with marks weighed against "no mark" as alpha to 1 - alpha.

    One alpha for all labels would only scale the loss, which Adam undoes.
    """
    log_true = _log_true(log_p, labels)
    doubt = (1 - log_true.exp()).clamp(min=1e-6)  # the power has no finite slope at 0 when gamma < 1
    weight = 2 * torch.where(labels > 0, alpha, 1 - alpha)
    return _mean_over(-weight * doubt**gamma * log_true, labels >= 0)


def case_loss(scores: Tensor, cases: Tensor) -> Tensor:
    """Cross-entropy with one more label, "lower or title", for a word whose capital may only open its sentence."""
    log_p = scores.log_softmax(-1)
    either = log_p[..., LOWER].logaddexp(log_p[..., TITLE])
    return cross_entropy(torch.cat([log_p, either[..., None]], -1), cases)


def crf_likelihood(scores: Tensor, labels: Tensor, mask: Tensor, crf: CRF) -> Tensor:
    # pytorch-crf allows no holes in a row, so an unknown label takes the network's own guess.
    filled = torch.where(labels < 0, scores.argmax(-1), labels)
    return -crf(scores, filled, mask, reduction="token_mean")


def log_marginals(scores: Tensor, mask: Tensor, crf: CRF) -> Tensor:
    """Forward-backward that gradients flow through, into the transitions too. pytorch-crf has no marginals."""
    steps, present = scores.unbind(1), mask[..., None].unbind(1)
    before = [crf.start_transitions + steps[0]]
    for step in steps[1:]:
        before.append((before[-1][:, :, None] + crf.transitions).logsumexp(1) + step)
    after = [crf.end_transitions.expand_as(steps[0])]
    for step, here in zip(steps[:0:-1], present[:0:-1], strict=True):
        onward = (crf.transitions + (step + after[-1])[:, None]).logsumexp(2)
        after.append(torch.where(here, onward, after[0]))
    return (torch.stack(before, 1) + torch.stack(after[::-1], 1)).log_softmax(-1)


def _log_true(log_p: Tensor, labels: Tensor) -> Tensor:
    return log_p.gather(-1, labels.clamp(min=0)[..., None])[..., 0]


def _mean_over(each: Tensor, known: Tensor) -> Tensor:
    return (each * known).sum() / known.sum().clamp(min=1)
