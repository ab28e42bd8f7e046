"""This program measures speed, latency and memory: of the Python API, the command, the server and the Redis worker.

With no arguments it needs no outside data and takes a minute or two. --full runs long enough for figures to quote.
"""

import argparse
import functools
import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

if not __package__:  # run as a file
    sys.path[0] = str(Path(__file__).resolve().parents[1])

import streampunct
from bench import report
from bench.plan import LARGE, QUICK_LARGE, QUICK_SMALL, SMALL, Plan
from bench.rates.baselines import against_baselines
from bench.rates.commands import command_times
from bench.rates.earlier_commit import against
from bench.rates.library import live_rates, text_rates
from bench.services.under_load import redis_under_load, websocket_under_load
from bench.speech import Speech
from streampunct.cli.flags import bounded
from streampunct.networks.encoder.folder import is_large

Stage = Callable[[Plan], list[report.Row]]
STAGES: dict[str, Stage] = {
    "live": live_rates,
    "baselines": against_baselines,
    "texts": text_rates,
    "command": command_times,
    "websocket": websocket_under_load,
    "redis": redis_under_load,
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    count = bounded(int, 1, 10_000_000)
    parser.add_argument("--model", default="en", help="a model's name or folder (default %(default)s)")
    about = "files of text in its languages, which the streams share evenly (default: the project's sample)"
    parser.add_argument("--text", type=Path, nargs="+", default=[], help=about)
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--full", action="store_true", help="long runs, for figures to quote")
    parser.add_argument("--only", nargs="+", choices=STAGES, help="the stages to run (default: all)")
    parser.add_argument("--against", metavar="COMMIT", help="compare with an earlier commit, in place of the stages")
    parser.add_argument("--against-model", metavar="MODEL", help="that commit's model (default: the same name)")
    parser.add_argument("--against-text", type=Path, help="text for that model (default: the same words)")
    parser.add_argument("--streams", type=count, help="another number of live streams")
    parser.add_argument("--words", type=count, help="another number of words in a round, a text and a file")
    parser.add_argument("--rounds", type=count, help="another number of rounds")
    parser.add_argument("--out", type=Path, default=Path("bench-results"), help="for the JSON, the tables and the plot")
    return parser


def _plan_of(args: argparse.Namespace) -> Plan:
    # Loading it here also builds a large model's graph, which must not count as a timed process's memory.
    language = streampunct.load(args.model, args.device).language
    large = is_large(args.model)
    quick, full = (QUICK_LARGE, LARGE) if large else (QUICK_SMALL, SMALL)
    sizes = full if args.full else quick
    sizes = replace(sizes, streams=args.streams or sizes.streams, rounds=args.rounds or sizes.rounds)
    if args.words:
        sizes = replace(sizes, round_words=args.words, text_words=args.words, file_words=args.words)
    return Plan(args.model, large, args.device, Speech(language, args.text), sizes)


def _stages_of(args: argparse.Namespace) -> dict[str, Stage]:
    stages = {name: STAGES[name] for name in args.only or ([] if args.against else STAGES)}
    if args.against:
        its_model = args.against_model or args.model
        stages["against"] = functools.partial(
            against, commit=args.against, its_model=its_model, its_text=args.against_text
        )
    return stages


def run(plan: Plan, stages: dict[str, Stage], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    files = ", ".join(path.name for path in plan.speech.paths)
    setting = f"{report.machine()}; {plan.model} on {plan.device}; {files}; {plan.sizes}"
    sections = [f"{setting}\nRates are by the CPU time of the measured process.\n"]
    print(sections[0], flush=True)
    results = {}
    for name, stage in stages.items():
        results[name] = stage(plan)
        sections.append(report.table(name, results[name]))
        print(sections[-1], flush=True)
    (out / "latency.json").write_text(json.dumps({"setting": setting} | results, indent=2) + "\n")
    (out / "latency.md").write_text("\n".join(sections))
    if results.keys() >= STAGES.keys():
        report.plot(results, out / "latency.png")
    print(f"Written to {out}/")


def main() -> None:
    parser = _parser()
    args = parser.parse_args()
    if (args.against_model or args.against_text) and not args.against:
        parser.error("--against-model and --against-text need --against")
    try:
        run(_plan_of(args), _stages_of(args), args.out)
    except (streampunct.StreampunctError, OSError, UnicodeDecodeError, subprocess.CalledProcessError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
