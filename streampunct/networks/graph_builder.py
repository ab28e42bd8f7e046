"""A few words for writing an ONNX graph with 8-bit products, in which a row never depends on the other rows."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

OPSET = 20
_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPS = {"BiasGelu", "DynamicQuantizeLSTM", "FusedMatMul", "MatMulIntegerToFloat", "MultiHeadAttention"}
ZERO_POINT = 128
_WEIGHT_LEVELS = 63  # seven bits: with eight, sums saturate on x86 without VNNI
_LEAST_BYTES_APART = 65_536
_ALL = slice(None)

Operand = str | np.ndarray | np.generic | list[int] | float | None


class EightBitProduct(NamedTuple):
    stretch: np.ndarray  # of each input channel
    step: float  # of the rounded input
    levels: np.ndarray  # [inputs, outputs]
    scales: np.ndarray  # of each output's levels


class GraphBuilder:
    def __init__(self, names: Iterator[int] | None = None, weights_file: Path | None = None) -> None:
        """Large constants go to `weights_file` as they come, so that a graph of any size is built in little memory."""
        self._names = names or itertools.count()
        self._weights_file = weights_file
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._constants: list[onnx.TensorProto] = []

    def nested(self) -> "GraphBuilder":
        """A builder for a loop's body, which may use this graph's values."""
        return GraphBuilder(self._names)

    def input(self, name: str, dtype: type, *shape: int | str) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, _onnx_type(dtype), shape))
        return name

    def many(self, count: int, op: str, *operands: Operand, **attributes: Any) -> list[str]:
        outputs = [f"v{next(self._names)}" for _ in range(count)]
        domain = _RUNTIME_DOMAIN if op in _RUNTIME_OPS else None
        self._nodes.append(helper.make_node(op, [*map(self._name_of, operands)], outputs, domain=domain, **attributes))
        return outputs

    def __call__(self, op: str, *operands: Operand, **attributes: Any) -> str:
        return self.many(1, op, *operands, **attributes)[0]

    def cast(self, value: str, dtype: type) -> str:
        return self("Cast", value, to=_onnx_type(dtype))

    def split(self, value: Operand, *sizes: int) -> list[str]:
        return self.many(len(sizes), "Split", value, list(sizes), axis=-1)

    def to_bytes(self, value: str, scale: float, zero: int = ZERO_POINT) -> str:
        return self("QuantizeLinear", value, scale, np.uint8(zero))

    def linear(self, value: str, reach: np.ndarray, weight: np.ndarray, bias: np.ndarray | None = None) -> str:
        """`value @ weight.T + bias` in 8 bits, where `reach` bounds each input channel.

        The scale is fixed, so a row never depends on the rest of its batch.
        """
        product = eight_bit_product(weight, reach)
        return self.times(self.rounded(value, product), product, bias)

    def rounded(self, value: str, product: EightBitProduct, channels: slice = _ALL) -> str:
        """Some of a product's input channels, as bytes."""
        return self.to_bytes(self("Mul", value, product.stretch[channels]), product.step)

    def times(self, rounded: str, product: EightBitProduct, bias: np.ndarray | None) -> str:
        return self._times(rounded, product.step, product.levels, product.scales, bias)

    def times_in_parts(self, count: int, rounded: str, product: EightBitProduct, bias: np.ndarray) -> list[str]:
        """The outputs of `times`, cut evenly. Each part has a product of its own, so that it stays in the cache.

        The runtime cuts the matrix as it loads. In the file it is whole, for `borrowing_matrices`.
        """
        sizes = [len(bias) // count] * count
        parts = zip(*(self.split(whole, *sizes) for whole in (product.levels, product.scales, bias)), strict=True)
        return [self._times(rounded, product.step, *part) for part in parts]

    def partial_sums(self, value: str, product: EightBitProduct, channels: slice) -> str:
        """What some input channels add to `linear`, in whole numbers, so that the parts add up exactly."""
        rounded = self.rounded(value, product, channels)
        return self("MatMulInteger", rounded, product.levels[channels], np.uint8(ZERO_POINT))

    def from_sums(self, sums: str, product: EightBitProduct, bias: np.ndarray) -> str:
        """The very result of `linear`, from the total of its `partial_sums`."""
        return self("Add", self("Mul", self.cast(sums, np.float32), np.float32(product.step) * product.scales), bias)

    def linear_by_row(self, value: str, reach: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> str:
        """As `linear`, but each row of a matrix gets its own scale: for inputs in which a few rows dwarf the rest."""
        stretch, levels, scales = _smoothed(weight, reach)
        value = self("Mul", value, stretch)
        largest = self("ReduceMax", self("Abs", value), [1])
        steps = self("Add", self("Div", largest, 127.0), 1e-12)
        row_steps = self("Reshape", steps, [-1])
        zeros = self("Expand", np.uint8(ZERO_POINT), self("Shape", row_steps))
        rounded = self("QuantizeLinear", value, row_steps, zeros, axis=0)
        product = self("MatMulIntegerToFloat", rounded, levels, 1.0, scales, np.uint8(ZERO_POINT))
        return self("Add", self("Mul", product, steps), bias)

    def graph(self, *outputs: tuple[str, type]) -> onnx.GraphProto:
        typed = [helper.make_tensor_value_info(value, _onnx_type(dtype), None) for value, dtype in outputs]
        return helper.make_graph(self._nodes, "streampunct", self._inputs, typed, self._constants)

    def serialised(self, **outputs: tuple[str, type]) -> bytes:
        self._nodes += [helper.make_node("Identity", [value], [name]) for name, (value, _) in outputs.items()]
        graph = self.graph(*((name, dtype) for name, (_, dtype) in outputs.items()))
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()

    def _times(self, rounded: str, step: float, levels: Operand, scales: Operand, bias: Operand) -> str:
        return self("MatMulIntegerToFloat", rounded, levels, step, scales, np.uint8(ZERO_POINT), None, bias)

    def _name_of(self, operand: Operand) -> str:
        if operand is None or isinstance(operand, str):
            return operand or ""
        array = np.asarray(operand, np.float32 if isinstance(operand, float) else None)
        name = f"c{next(self._names)}"
        if self._weights_file and array.nbytes >= _LEAST_BYTES_APART:
            self._constants.append(_stored_apart(array, name, self._weights_file))
        else:
            self._constants.append(numpy_helper.from_array(array, name))
        return name


def borrowing_matrices(graph: bytes, lender: str, lender_bytes: bytes) -> bytes:
    """The graph, with each 8-bit matrix replaced by its place in another file of the same folder."""
    model = onnx.load_from_string(graph)
    bodies = [attribute.g for node in model.graph.node for attribute in node.attribute]
    for tensor in (tensor for part in (model.graph, *bodies) for tensor in part.initializer):
        if tensor.data_type == onnx.TensorProto.INT8:
            set_external_data(tensor, lender, lender_bytes.index(tensor.raw_data), len(tensor.raw_data))
            tensor.ClearField("raw_data")
    return model.SerializeToString()


def eight_bit_product(weight: np.ndarray, reach: np.ndarray) -> EightBitProduct:
    stretch, levels, scales = _smoothed(weight, reach)
    return EightBitProduct(stretch, float((reach * stretch).max()) / 127, levels, scales)


def _smoothed(weight: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What to stretch each input channel by, so that inputs and weights share the rounding error.

    Also the weights that go with it: their levels [inputs, outputs], and each output's scale.
    """
    stretch = np.sqrt((np.abs(weight).max(0) + 1e-4) / reach)
    weight = weight / stretch
    scales = np.abs(weight).max(1) / _WEIGHT_LEVELS + np.float32(1e-12)
    return stretch, np.round(weight / scales[:, None]).astype(np.int8).T, scales


def _stored_apart(array: np.ndarray, name: str, path: Path) -> onnx.TensorProto:
    tensor = onnx.TensorProto(
        name=name, dims=array.shape, data_type=_onnx_type(array.dtype.type), data_location=onnx.TensorProto.EXTERNAL
    )
    with path.open("ab") as file:
        for key, value in ("location", path.name), ("offset", file.tell()), ("length", array.nbytes):
            tensor.external_data.add(key=key, value=str(value))
        file.write(array.tobytes())
    return tensor


def _onnx_type(dtype: type) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
