"""This program gives the figures that the manual should quote for a GPU.

It loads several models and drops one, as a server might. Times are by the clock, since waiting for a device need take
no CPU time.
"""

import argparse
import gc
import itertools
import time
from pathlib import Path
from unittest.mock import patch

import torch

import streampunct
from bench.plan import LARGE
from bench.rates import workloads
from bench.report import Row, table
from bench.speech import Speech
from streampunct.networks.devices import REFERENCE


def _load(name: str, device: str) -> tuple[streampunct.Model, Row]:
    began, before = time.perf_counter(), torch.cuda.memory_reserved()
    model = streampunct.load(name, device)
    megabytes = (torch.cuda.memory_reserved() - before) / 1e6
    return model, {"model": name, "seconds": time.perf_counter() - began, "megabytes": megabytes}


def _rate(rounds: workloads.Rounds) -> float:
    began = time.perf_counter()
    return next(rounds) / (time.perf_counter() - began)


def _live(model: streampunct.Model, speech: Speech, streams: int, words: int) -> Row:
    """`device_ms` is the time that the CUDA graphs take by themselves, for one word of every stream."""
    rounds = workloads.live(model, speech.voices(streams), words, LARGE.warm_up_words)
    next(rounds)
    rate = _rate(rounds)
    with patch.object(torch.cuda.CUDAGraph, "replay", autospec=True, side_effect=torch.cuda.CUDAGraph.replay) as replay:
        next(rounds)
    rounds.close()
    began = time.perf_counter()
    for call in replay.call_args_list:
        call.args[0].replay()
        torch.cuda.synchronize()
    return {"streams": streams, "words_per_second": rate, "device_ms": 1000 * (time.perf_counter() - began) / words}


def _one_text(model: streampunct.Model, speech: Speech, words: int) -> Row:
    rounds = workloads.texts(model, speech.voices(1), words, LARGE.warm_up_words)
    next(rounds)
    return {"words": words, "words_per_second": _rate(rounds)}


def measure(device: str, large: str, speech: Speech, streams: list[int], words: int, text_words: int) -> None:
    models, loading = {}, []
    for name in "en", "vi", large:
        models[name], row = _load(name, device)
        loading.append(row)
    print(table("Loading", loading))
    del models["vi"]
    gc.collect()

    runs = itertools.chain(itertools.product(["en"], streams), itertools.product([large], streams[:-1]))
    print(table("Live streams", [{"model": name} | _live(models[name], speech, count, words) for name, count in runs]))
    lengths = {"en": text_words, large: text_words // 10}
    print(table("One text", [{"model": name} | _one_text(models[name], speech, lengths[name]) for name in lengths]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", default="en-large", metavar="MODEL", help="an English one (default %(default)s)")
    parser.add_argument("--text", type=Path, help="English text to speak (default: the project's sample)")
    parser.add_argument("--rehearse", action="store_true", help="a tiny run under torch on the CPU")
    args = parser.parse_args()
    try:
        speech = Speech("en", [args.text] if args.text else [])
        if args.rehearse:
            measure(REFERENCE, args.large, speech, [1, 2], words=2, text_words=100)
        else:
            measure("cuda", args.large, speech, [1, 256, 2048], words=24, text_words=300_000)
            print(f"{torch.cuda.get_device_name()}; torch {torch.__version__}")
    except (streampunct.StreampunctError, OSError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
