"""The base's frozen products in 8 bits, forward and back. On an x86 CPU that trains about twice as fast."""

from typing import Any

import torch
from torch import Tensor, nn

from streampunct.networks.encoder.network import Encoder, Product

_ZERO_POINT = 128
_WEIGHT_LEVELS = 63  # seven bits: with eight, sums saturate on x86 without VNNI


@torch.no_grad()
def input_reach(encoder: Encoder, windows: Tensor) -> dict[str, Tensor]:
    """The largest size that each input channel of each product takes on these windows, by the product's name."""
    reach: dict[str, Tensor] = {}
    hooks = []
    for name, product in _products(encoder):

        def record(_: nn.Module, inputs: tuple[Tensor], name: str = name) -> None:
            reach[name] = inputs[0].abs().amax(0).float().clamp(min=1e-2)

        hooks.append(product.register_forward_pre_hook(record))
    encoder(windows, torch.ones_like(windows, dtype=torch.bool))
    for hook in hooks:
        hook.remove()
    return reach


def use_eight_bits(encoder: Encoder, reach: dict[str, Tensor]) -> None:
    for name, product in _products(encoder):
        product.frozen = _EightBitLinear(
            product.frozen.get_buffer("weight"), product.frozen.get_buffer("bias"), reach[name]
        )


def _products(encoder: Encoder) -> list[tuple[str, Product]]:
    return [(name, module) for name, module in encoder.named_modules() if isinstance(module, Product)]


class _EightBitLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, reach: Tensor) -> None:
        super().__init__()
        # A few input channels are far larger than the rest, so inputs and weights are made to share that range.
        self.stretch = (weight.abs().amax(0) / reach).sqrt()
        self.bias = bias
        self.forth, self.back = _RoundedMatrix(weight / self.stretch), _RoundedMatrix(weight.T.contiguous())

    def forward(self, value: Tensor) -> Tensor:
        return _EightBitProduct.apply(value.float(), self)


class _EightBitProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, value: Tensor, linear: _EightBitLinear) -> Tensor:
        context.linear = linear
        return linear.forth.times(value * linear.stretch).add_(linear.bias)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.linear.back.times(gradients[0]), None


class _RoundedMatrix:
    def __init__(self, weight: Tensor) -> None:
        self._steps = _row_steps(weight, _WEIGHT_LEVELS).flatten()
        self._zero_points = torch.zeros(len(weight), dtype=torch.long)
        self._packed = torch.ops.onednn.qlinear_prepack((weight / self._steps[:, None]).round().to(torch.int8), None)

    def times(self, value: Tensor) -> Tensor:
        """`value @ weight.T`, with each row of `value` rounded on a scale of its own."""
        steps = _row_steps(value, _ZERO_POINT - 1)
        levels = (value * (1 / steps)).add_(_ZERO_POINT + 0.5).to(torch.uint8)
        weight = self._packed, self._steps, self._zero_points
        plain_output: tuple = (None, 1.0, 0, torch.float32, "none", [], "")  # no bias, rounding or activation
        return torch.ops.onednn.qlinear_pointwise(levels, 1.0, _ZERO_POINT, *weight, *plain_output).mul_(steps)


def _row_steps(matrix: Tensor, levels: int) -> Tensor:
    return torch.maximum(matrix.amax(1, keepdim=True), -matrix.amin(1, keepdim=True)) / levels + 1e-20
