"""The `nnplay` command. Each action imports what it needs, so that the others start quickly."""

import argparse
import gc
import json
import os
import sys
from pathlib import Path

from nnplay import limits, plan
from nnplay.errors import InputError
from nnplay.network import parameter_count
from nnplay.presets import PRESETS, preset, with_table
from nnplay.spec import Spec


def start(options: argparse.Namespace) -> int:
    from nnplay.runs import scheduler

    if options.port is not None and not 0 < options.port < 2**16:
        raise InputError("The port must be a number from 1 to 65535.")
    if options.lessons:
        if not options.lessons.is_dir():
            raise InputError(f"There is no folder {options.lessons}.")
        os.environ["NNPLAY_LESSONS"] = str(options.lessons.resolve())
    scheduler.shared()  # TensorFlow loads in its worker while Streamlit loads here
    gc.disable()  # until the server is up: imports leave no garbage worth looking for
    from nnplay.ui.shell import serve

    return serve(address=options.host, port=options.port, baseUrlPath=options.prefix)


def _spec(options: argparse.Namespace) -> Spec:
    spec = preset(options.preset).changed(seed=options.seed)
    columns = (options.x, options.y, options.target)
    if options.data is None:
        if any(columns):
            raise InputError("--x, --y and --target name columns of the file given with --data.")
        return spec
    if spec.kind != "xor":
        raise InputError(f"--data needs a 2-D preset such as xor; {options.preset} learns MNIST.")
    from nnplay.data.table import read_table
    from nnplay.data.table_files import MAX_TABLE_BYTES

    with open(options.data, "rb") as file:
        table = read_table(file.read(MAX_TABLE_BYTES + 1), options.data.name)
    x, y, target = (given or ours for given, ours in zip(columns, table.suggestion(), strict=True))
    chosen = table.points(x, y, target, options.target_is)
    print(chosen.report, file=sys.stderr)
    return limits.check(with_table(spec, chosen.points))


def train(options: argparse.Namespace) -> int:
    spec = _spec(options)
    from tqdm import tqdm

    from nnplay.engine.trainer import Trainer

    trainer = Trainer(spec)
    with tqdm(desc=options.preset, total=plan.total_steps(spec), unit="step") as bar:
        while not trainer.recording.ended:
            trainer.advance(0.2)
            bar.update(trainer.step - bar.n)
    result = trainer.recording.result
    if result is None:
        raise InputError(trainer.recording.failure)
    report = {
        "preset": options.preset,
        "seed": spec.seed,
        "test_accuracy": result.test_accuracy,
        "parameters": parameter_count(spec),
        "train_seconds": round(result.train_seconds, 3),
    }
    measure = "Test accuracy"
    if spec.table:
        report |= {"rows": len(spec.table), "classes": len(spec.table.classes)}
        if not spec.table.classes:  # R² stands in for accuracy, and can be negative
            measure, report["test_r2"] = "Test R²", result.test_accuracy
            report["test_accuracy"] = max(0, result.test_accuracy or 0)
    if options.json:
        print(json.dumps(report))
    else:
        print(
            f"{measure} {result.test_accuracy:.2%}, with {report['parameters']:,} parameters, "
            f"trained in {result.train_seconds:.1f} s."
        )
    return 0


def export(options: argparse.Namespace) -> int:
    from nnplay.export.script import notebook, script

    sys.stdout.buffer.write((notebook if options.notebook else script)(_spec(options)).encode())
    return 0


def predict(options: argparse.Namespace) -> int:
    from nnplay.reading.command import predict_files

    return predict_files(options.files)


def train_reader(options: argparse.Namespace) -> int:
    from nnplay.engine import reader_training
    from nnplay.reading.network import WEIGHTS_FILE

    reader_training.train_reader(options.out or WEIGHTS_FILE, options.seed)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "nnplay", description="A neural-network playground. With no command, it starts the app."
    )
    parser.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, help="default: 8501")
    parser.add_argument("--prefix", help="serve under this URL path")
    parser.add_argument("--lessons", type=Path, metavar="FOLDER", help="add your own lessons")
    parser.set_defaults(action=start)
    commands = parser.add_subparsers(metavar="COMMAND")

    run = argparse.ArgumentParser(add_help=False)
    run.add_argument("preset", metavar="PRESET", help=", ".join(PRESETS))
    run.add_argument("--seed", type=int, default=0)
    run.add_argument("--data", type=Path, metavar="FILE", help="a CSV, TSV or xlsx table")
    for column in ("x", "y", "target"):
        run.add_argument(f"--{column}", metavar="COL", help="a column of that table")
    run.add_argument("--target-is", choices=("auto", "classes", "number"), default="auto")

    command = commands.add_parser("train", parents=[run], help="train a preset")
    command.add_argument("--json", action="store_true", help="print the result as JSON")
    command.set_defaults(action=train)
    command = commands.add_parser("export", parents=[run], help="print a preset as Keras code")
    command.add_argument("--notebook", action="store_true", help="as a Jupyter notebook")
    command.set_defaults(action=export)
    command = commands.add_parser("predict", help="read the digits in pictures")
    command.add_argument("files", nargs="+", metavar="FILE")
    command.set_defaults(action=predict)
    command = commands.add_parser("train-reader", help="train the shipped handwriting reader anew")
    command.add_argument("--seed", type=int, default=0)
    command.add_argument("--out", type=Path, metavar="FILE", help="default: the shipped file")
    command.set_defaults(action=train_reader)
    return parser


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return options.action(options)
    except InputError as error:
        print(f"nnplay: {error}", file=sys.stderr)
    except OSError as error:
        print(f"nnplay: {error.filename or 'error'}: {error.strerror}.", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
