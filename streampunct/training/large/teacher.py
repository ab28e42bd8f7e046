"""A larger model that reads the same windows as the adapter in training, and shows it what is likely in each."""

import torch
from torch import Tensor

from streampunct.networks.encoder.adapted import AdaptedBase
from streampunct.networks.encoder.download import base_files
from streampunct.networks.encoder.folder import ADAPTER, LargeFolder
from streampunct.networks.encoder.torch_runner import merged_encoder
from streampunct.networks.tagger.shape import MARKS
from streampunct.training.corpus import UNKNOWN
from streampunct.training.device import best_device
from streampunct.training.losses import CASE_WEIGHT, soft_cross_entropy

TEACHER_SHARE = 0.8  # of the loss; the text's own marks make the rest


class WindowTeacher:
    def __init__(self, folder: LargeFolder) -> None:
        self.adapter = folder.path / ADAPTER
        self._encoder = merged_encoder(AdaptedBase(base_files(folder), self.adapter), best_device().type)

    def loss(self, scores: Tensor, subwords: Tensor, marks: Tensor, cases: Tensor) -> Tensor:
        """Only where the text has a label, since the teacher was taught nowhere else."""
        with torch.no_grad(), torch.autocast(subwords.device.type, enabled=False):
            taught = self._encoder(subwords, torch.ones_like(subwords, dtype=torch.bool)).float()
        on_marks = soft_cross_entropy(scores[..., :MARKS], taught[..., :MARKS], marks != UNKNOWN)
        return on_marks + CASE_WEIGHT * soft_cross_entropy(scores[..., MARKS:], taught[..., MARKS:], cases != UNKNOWN)
