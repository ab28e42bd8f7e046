"""Trains and scores streampunct's models. docs/training.md is the manual."""

import argparse
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module

from streampunct.errors import StreampunctError

# Each module has a docstring, which is its help, `add_arguments(parser)` and `run(args)`.
VERBS = {
    "finetune": "streampunct.cli.finetune",
    "new-language": "train.verbs.new_language",
    "prepare": "train.verbs.prepare",
    "pick": "train.verbs.pick",
    "fit": "train.verbs.fit",
    "fit-large": "train.verbs.fit_large",
    "distil": "train.verbs.distil",
    "export": "train.verbs.export",
    "compare-losses": "train.verbs.compare_losses",
    "score": "streampunct.cli.score",
    "tune": "train.tune",
    "pauses": "train.pauses",
    "finished": "train.finished",
    "adopt": "train.starter",
    "reproduce": "train.verbs.reproduce",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        args = _parser().parse_args(arguments)
        args.command_line = f"python -m train {shlex.join(arguments)}"
        args.run(args)
    except ModuleNotFoundError as error:
        return _refuse(f"{error.name} is not installed; docs/training.md says which extra has it")
    except (StreampunctError, OSError) as error:
        return _refuse(str(error))
    except KeyboardInterrupt:
        print("train: stopped; the same command goes on from the last checkpoint", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m train", description=__doc__)
    verbs = parser.add_subparsers(required=True, metavar="VERB")
    for name, module_name in VERBS.items():
        module = import_module(module_name)
        verb = verbs.add_parser(name, help=str(module.__doc__).partition("\n")[0], description=module.__doc__)
        module.add_arguments(verb)
        verb.set_defaults(run=module.run)
    return parser


def _refuse(message: str) -> int:
    print("train:", *message.split(), file=sys.stderr)
    return 2


if __name__ == "__main__":
    sys.exit(main())
