"""Fetch large models ahead of their first use, or write one as a folder for machines with no network."""

import argparse
import sys
from pathlib import Path

from streampunct.api.model import load
from streampunct.errors import StreampunctError, shown
from streampunct.extras import require_extra
from streampunct.networks.catalog import is_language, model_for
from streampunct.networks.encoder.folder import LARGE, LargeFolder, is_large
from streampunct.text.languages import model_code


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about = f"{', '.join(LARGE)}, a language that has no small model, or a large model's folder"
    parser.add_argument("models", nargs="+", metavar="MODEL", help=about)
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="write a folder that loads with no network")


def run(args: argparse.Namespace) -> int:
    if args.out and len(args.models) > 1:
        raise StreampunctError("--out takes one model", "bad_option")
    names = dict.fromkeys(model_for(model_code(name)) if is_language(name) else name for name in args.models)
    for name in names:
        if not is_large(name):
            remedy = f"use {', '.join(LARGE)} or a large model's folder; the small models need no download"
            raise StreampunctError(f"{shown(name)} is not a large model: {remedy}", "unknown_language")
    require_extra("large", "a large model")
    from streampunct.networks.encoder.cache import built_graph
    from streampunct.networks.encoder.download import base_files
    from streampunct.networks.encoder.offline import write_offline

    for name in names:
        folder = LargeFolder.open(name)
        if args.out:
            write_offline(folder, args.out)
        else:
            base_files(folder)  # a GPU reads these, so they are fetched even if the CPU's graph is cached
        load(args.out or name, "cpu").punctuate("so that ready means that it runs")
        print(f"{name} is ready in {args.out or built_graph(folder)}", file=sys.stderr)
    return 0
