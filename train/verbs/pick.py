"""Picks the documents of a corpus that are punctuated most like a sample."""

import argparse
import itertools
from pathlib import Path

from streampunct.errors import StreampunctError
from streampunct.networks.folder import ModelFolder
from streampunct.training.corpus import is_columns, label_lines, read_labelled, read_lines, require_marks, text_files
from streampunct.training.style import likeness
from streampunct.training.work import replacing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="whose language the text is in: en, vi, zh or a model folder")
    parser.add_argument("text", type=Path, help="punctuated text, plain or .xz, in which an empty line ends a document")
    about = "files or folders in the style that you want"
    parser.add_argument("--like", type=Path, nargs="+", required=True, metavar="PATH", help=about)
    parser.add_argument("--share", type=float, default=0.3, help="of the documents, to keep (default %(default)s)")
    parser.add_argument("--out", type=Path, required=True, help="a new file, for plain text")


def run(args: argparse.Namespace) -> None:
    if not 0 < args.share <= 1:
        raise StreampunctError(f"--share must be above 0 and at most 1, got {args.share}")
    if args.out.exists():
        raise StreampunctError(f"--out: {args.out} exists already")
    if args.out.suffix.lower() == ".xz" or is_columns(args.out):
        raise StreampunctError(f"--out: {args.out} will hold plain text, so name it .txt")
    language = ModelFolder.open(args.model).language
    sample = [read_labelled(file, language) for path in args.like for file in text_files(path)]
    if not any(sample):
        raise StreampunctError(f"--like: {', '.join(map(str, args.like))}: no words")
    lines = read_lines(args.text)
    documents = [list(own) for is_text, own in itertools.groupby(lines, lambda line: bool(line.strip())) if is_text]
    if len(documents) < 2 or is_columns(args.text):
        raise StreampunctError(f"{args.text} must be text of several documents, with an empty line after each")
    texts = [label_lines(document, language) for document in documents]
    require_marks([mark for text in texts for mark in text.marks.tolist()], lines, args.text)
    scores = likeness(texts, sample)
    likest_first = sorted(range(len(documents)), key=scores.__getitem__, reverse=True)
    kept = sorted(likest_first[: max(round(args.share * len(documents)), 1)])
    args.out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(args.out) as partial:
        partial.write_text("".join("\n".join(documents[number]) + "\n\n" for number in kept), encoding="utf-8")
    words = sum(len(texts[number]) for number in kept)
    print(f"{args.out}: {len(kept):,} of {len(documents):,} documents, with {words:,} words")
