"""`Step.read` and `Step.look` as 8-bit ONNX graphs. Each gathers its streams' rows from the pools that it is given.

`reach` bounds each channel of the activations that get rounded, by the name of the module that makes them.
"""

import numpy as np

from streampunct.networks.graph_builder import (
    ZERO_POINT,
    EightBitProduct,
    GraphBuilder,
    borrowing_matrices,
    eight_bit_product,
)
from streampunct.networks.tagger.shape import HEADS, MARKS, WINDOW, Sizes

Arrays = dict[str, np.ndarray]

_GATES = 4  # of an LSTM
# It gets no attention, like the -inf that hides a young stream's empty places. But -inf leaves denormal numbers in
# the softmax, which then takes seven times as long.
_LOWEST_SCORE = -70.0


def read_graph(sizes: Sizes, weights: Arrays, reach: Arrays, in_turns: bool = False) -> bytes:
    """One token for each of the `sources`, or `in_turns` several, one turn's rows after another's.

    The two forms give the same numbers. In turns, only the LSTMs' own products go a turn at a time.
    """
    graph, hidden = GraphBuilder(), sizes.hidden
    vectors = graph.cast(graph.input("vectors", np.float16, "rows", sizes.width), np.float32)
    flags = np.stack([np.zeros(sizes.width, np.float32), weights["embedding.start"]])
    flagged = graph("Add", vectors, graph("Gather", flags, graph.input("starts", np.int64, "rows")))
    embedded = forward = _norm(graph, flagged, weights, "embedding.norm")
    forward_reach = reach["embedding"]
    states = _gathered_states(graph, sizes)
    saves = graph.input("saves", np.bool_, "turns", "streams", 1) if in_turns else None
    for layer in range(sizes.layers):
        lstm, own_states = f"lstms.{layer}", slice(2 * layer, 2 * layer + 2)
        weight = np.concatenate([weights[f"{lstm}.weight_ih_l0"], weights[f"{lstm}.weight_hh_l0"]], 1)
        bias = weights[f"{lstm}.bias_ih_l0"] + weights[f"{lstm}.bias_hh_l0"]
        product = eight_bit_product(weight, np.concatenate([forward_reach, reach[lstm]]))
        last_output, memory = states[own_states]
        if saves:
            *states[own_states], output = _lstm_in_turns(graph, forward, last_output, memory, saves, product, bias)
        else:
            both = _rounded_pair(graph, forward, last_output, hidden, product)
            states[own_states] = output, _ = _cell(graph, graph.times_in_parts(_GATES, both, product, bias), memory)
        forward = _norm(graph, graph("Add", forward, output) if layer else output, weights, f"norms.{layer}")
        forward_reach = reach[f"norms.{layer}"]

    def share(value: str) -> tuple[str, type]:
        return graph.cast(value, np.float16), np.float16

    back = eight_bit_product(weights["back.weight_ih_l0"], np.concatenate([forward_reach, reach["embedding"]]))
    back_bias = weights["back.bias_ih_l0"] + weights["back.bias_hh_l0"]
    per_level = 127 / reach["key_value"]
    key_value = weights["key_value.weight"] * per_level[:, None], weights["key_value.bias"] * per_level
    query_scale = _query_scale(sizes, reach)
    query = weights["query.weight"][:, :hidden] * query_scale[:, None], weights["query.bias"] * query_scale
    return graph.serialised(
        states=(graph("Concat", *states, axis=-1), np.float32),
        key_value=(graph.to_bytes(graph.linear(forward, forward_reach, *key_value), 1.0), np.uint8),
        gates=share(graph.times(_rounded_pair(graph, forward, embedded, sizes.width, back), back, back_bias)),
        query=share(graph.linear(forward, forward_reach, *query)),
        mixed=share(graph.linear(forward, forward_reach, weights["mix.weight"][:, :hidden], weights["mix.bias"])),
    )


def turns_graph(sizes: Sizes, weights: Arrays, reach: Arrays, read_file: str, read_bytes: bytes) -> bytes:
    """`read_graph` in turns. It holds no matrices of its own, but points to where they lie in that graph's file."""
    return borrowing_matrices(read_graph(sizes, weights, reach, in_turns=True), read_file, read_bytes)


def look_graph(sizes: Sizes, weights: Arrays, reach: Arrays) -> bytes:
    graph, hidden = GraphBuilder(), sizes.hidden
    rows = graph.input("rows", np.int64, "depth", "streams")  # each open word's row in the pools of shares
    names = "gates", "query", "mixed"
    gates, query, mixed = (
        graph.input(n, np.float16, "row_count", size) for n, size in zip(names, sizes.shares, strict=True)
    )
    backward = _norm(graph, _backward_lstm(graph, gates, rows, sizes, weights, reach), weights, "back_norm")
    query_weight = weights["query.weight"][:, hidden:] * _query_scale(sizes, reach)[:, None]
    query = graph("Add", _shares(graph, query, rows), graph.linear(backward, reach["back_norm"], query_weight))
    seen = _attention(graph, query, sizes, reach)
    value_step = reach["key_value"][sizes.attention :] / 127
    mix = weights["mix.weight"][:, hidden:] * np.concatenate([np.ones(sizes.back, np.float32), value_step])
    both_reach = np.concatenate([reach["back_norm"], np.full(sizes.attention, 127, np.float32)])
    added = graph.linear(graph("Concat", backward, seen, axis=-1), both_reach, mix)
    features = graph("BiasGelu", graph("Add", _shares(graph, mixed, rows), added), np.zeros(hidden, np.float32))
    scores = graph("Add", graph("MatMul", features, weights["out.weight"].T), weights["out.bias"])
    marks, cases = graph.split(scores, MARKS, len(weights["out.bias"]) - MARKS)
    return graph.serialised(
        marks=(graph("Softmax", marks), np.float32), cases=(graph("ArgMax", cases, axis=-1, keepdims=0), np.int64)
    )


def _gathered_states(graph: GraphBuilder, sizes: Sizes) -> list[str]:
    """Each layer's output and memory. To gather whole banks and then cut them would copy them twice."""
    count = 2 * sizes.layers
    banks = graph.input("banks", np.float32, "bank_count", count * sizes.hidden)
    states = graph("Reshape", banks, [-1, sizes.hidden])
    firsts = graph("Mul", graph.input("sources", np.int64, "streams"), np.int64(count))
    return [graph("Gather", states, graph("Add", firsts, np.int64(place))) for place in range(count)]


def _rounded_pair(graph: GraphBuilder, left: str, right: str, right_size: int, product: EightBitProduct) -> str:
    """A product's two inputs, side by side. They are joined as bytes, which are less to copy."""
    left, right = (
        graph.rounded(left, product, slice(-right_size)),
        graph.rounded(right, product, slice(-right_size, None)),
    )
    return graph("Concat", left, right, axis=-1)


def _lstm_in_turns(
    graph: GraphBuilder, inputs: str, output: str, memory: str, saves: str, product: EightBitProduct, bias: np.ndarray
) -> tuple[str, str, str]:
    """The last output and memory, and every row's output. A row that is not `saves` leaves the state as it was."""
    size = len(bias) // _GATES
    by_turn = graph("Concat", graph("Shape", saves, end=2), [_GATES * size], axis=0)
    input_sums = graph("Reshape", graph.partial_sums(inputs, product, slice(-size)), by_turn)
    body = graph.nested()
    last_output, last_memory = (body.input(name, np.float32, "streams", size) for name in ("output", "memory"))
    own_sums = body.partial_sums(last_output, product, slice(-size, None))
    sums = body("Add", body.input("input_sums", np.int32, "streams", _GATES * size), own_sums)
    new_output, new_memory = _cell(body, _by_gate(body, body.from_sums(sums, product, bias), size), last_memory)
    is_saved = body.input("is_saved", np.bool_, "streams", 1)
    next_output = body("Where", is_saved, new_output, last_output)
    next_memory = body("Where", is_saved, new_memory, last_memory)
    turn = body.graph((next_output, np.float32), (next_memory, np.float32), (new_output, np.float32))
    output, memory, outputs = graph.many(3, "Scan", output, memory, input_sums, saves, body=turn, num_scan_inputs=2)
    return output, memory, graph("Reshape", outputs, [-1, size])


def _backward_lstm(graph: GraphBuilder, pool: str, rows: str, sizes: Sizes, weights: Arrays, reach: Arrays) -> str:
    newest = _shares(graph, pool, graph("Gather", rows, np.int64(0)))
    first = _cell(graph, _by_gate(graph, newest, sizes.back), None)
    body = graph.nested()
    age = body("Add", body.input("turn", np.int64), np.int64(1))
    going = body.input("going", np.bool_)
    output, memory = (body.input(name, np.float32, "streams", sizes.back) for name in ("output", "memory"))
    carried = body.linear(output, reach["back"], weights["back.weight_hh_l0"])
    gates = body("Add", _shares(body, pool, body("Gather", rows, age)), carried)
    output, memory = _cell(body, _by_gate(body, gates, sizes.back), memory)
    kept = body("Reshape", output, [-1, sizes.back])
    turn = body.graph((going, np.bool_), (output, np.float32), (memory, np.float32), (kept, np.float32))
    turns = graph("Sub", graph("Shape", rows, end=1), [1])
    *_, older = graph.many(3, "Loop", turns, None, *first, body=turn)
    return graph("Concat", graph("Unsqueeze", first[0], [0]), older, axis=0)  # [depth, streams, back]


def _attention(graph: GraphBuilder, query: str, sizes: Sizes, reach: Arrays) -> str:
    """Works on the rings as they lie, a byte to a number. The result is in steps of the values' scale."""
    per_head, zero = sizes.attention // HEADS, np.uint8(ZERO_POINT)
    slots = graph.input("slots", np.int64, "streams")
    keys = graph("Gather", graph.input("keys", np.uint8, "slot_count", HEADS, per_head, WINDOW), slots)
    values = graph("Gather", graph.input("values", np.uint8, "slot_count", HEADS, WINDOW, per_head), slots)
    query_step = float((reach["query"] * _query_scale(sizes, reach)).max()) / 127
    query = graph("Reshape", graph.to_bytes(query, query_step), [0, 0, HEADS, per_head])
    query = graph("Transpose", query, perm=[1, 2, 0, 3])  # [streams, heads, depth, per_head]
    scores = graph("MatMulIntegerToFloat", query, keys, query_step, 1.0, zero, zero)
    bias = graph.input("bias", np.float32, "streams", HEADS, "depth", WINDOW)
    attention = graph("Softmax", graph("Clip", graph("Add", scores, bias), _LOWEST_SCORE))
    # Rounded against its own peak, so that attention spread over the whole window does not round to nothing.
    peak = graph("ReduceMax", attention, [-1])
    levels = graph.to_bytes(graph("Div", attention, peak), 1 / 255, zero=0)
    seen = graph("Mul", graph("MatMulIntegerToFloat", levels, values, 1 / 255, 1.0, np.uint8(0), zero), peak)
    return graph("Reshape", graph("Transpose", seen, perm=[2, 0, 1, 3]), [0, 0, sizes.attention])


def _query_scale(sizes: Sizes, reach: Arrays) -> np.ndarray:
    """Folds the keys' scale and attention's own into the query."""
    return reach["key_value"][: sizes.attention] / np.float32(127 * (sizes.attention // HEADS) ** 0.5)


def _shares(graph: GraphBuilder, pool: str, rows: str) -> str:
    return graph.cast(graph("Gather", pool, rows), np.float32)


def _norm(graph: GraphBuilder, value: str, weights: Arrays, name: str) -> str:
    return graph("LayerNormalization", value, weights[f"{name}.weight"], weights[f"{name}.bias"])


def _by_gate(graph: GraphBuilder, gates: str, size: int) -> list[str]:
    return graph.split(gates, *[size] * _GATES)


def _cell(graph: GraphBuilder, gates: list[str], memory: str | None) -> tuple[str, str]:
    admit, forget, candidate, emit = gates
    added = graph("Mul", graph("Sigmoid", admit), graph("Tanh", candidate))
    memory = graph("Add", graph("Mul", graph("Sigmoid", forget), memory), added) if memory else added
    return graph("Mul", graph("Sigmoid", emit), graph("Tanh", memory)), memory
