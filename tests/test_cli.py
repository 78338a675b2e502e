import json
import subprocess
import sys
import urllib.request
import zipfile

import pytest
from streamlit.web.server.server_util import is_url_from_allowed_origins

from nnplay.cli import main
from nnplay.ui import shell
from tests.live import ROOT, Server


def test_train_prints_json_and_no_tensorflow_noise():
    command = [sys.executable, "-m", "nnplay", "train", "xor", "--seed", "2", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
    report = json.loads(done.stdout)
    assert (report["test_accuracy"], report["parameters"], report["seed"]) == (1, 21, 2)
    assert report["train_seconds"] > 0
    assert all(line.startswith("xor:") for line in done.stderr.splitlines() if line)


def test_train_on_a_table_counts_rows_and_classes(tmp_path, capsys):
    rows = [f"{size * 100},5;{size * 7 % 11};{'abc'[size // 20]}" for size in range(60)]
    (tmp_path / "t.csv").write_text("\n".join(["size;age;kind", *rows, "NA;1;a"]))
    columns = ["--x", "size", "--y", "age", "--target", "kind"]
    assert main(["train", "xor", "--data", str(tmp_path / "t.csv"), *columns, "--json"]) == 0
    printed = capsys.readouterr()
    report = json.loads(printed.out)
    assert (report["rows"], report["classes"]) == (60, 3) and report["test_accuracy"] > 0.8
    assert "left out 1 row" in printed.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train nothing", "no preset"),
        ("train xor --seed -1", "Seed must be"),
        ("train xor --data missing.csv", "missing.csv: No such file"),
        ("train mlp-fast --data t.csv", "2-D preset"),
        ("export xor --x size", "--data"),
        ("--lessons missing", "no folder"),
        ("--port 99999", "port"),
    ],
)
def test_a_mistake_gets_a_message(arguments, cause, capsys):
    assert main(arguments.split()) == 1
    assert cause in capsys.readouterr().err


def test_export_prints_a_script(capsys):
    assert main(["export", "cnn-small"]) == 0
    assert "Conv2D(36" in capsys.readouterr().out


def test_the_server_never_imports_tensorflow():
    check = "import sys, app, nnplay.ui.workbench, nnplay.ui.reading; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", check], capture_output=True, text=True, cwd=ROOT)
    loaded = set(done.stdout.split())
    assert "streamlit" in loaded and not loaded & {"tensorflow", "keras"}


def test_a_foreign_origin_is_judged_without_asking_another_host(monkeypatch):
    opened = []
    monkeypatch.setattr("socket.socket", lambda *arguments: opened.append(arguments))
    assert shell.PAGES and not is_url_from_allowed_origins("http://elsewhere.example")
    assert not opened


def test_the_wheel_serves_from_any_folder(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, check=True, capture_output=True, cwd=ROOT)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
        needed = (
            "data/mnist.npz",
            "data/MNIST-LICENSE.txt",
            "reading/reader.npz",
            "_site/pages/xor.py",
        )
        assert {f"nnplay/{name}" for name in needed} <= set(wheel.namelist())
    with Server(cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        assert urllib.request.urlopen(f"{server.url}/xor").status == 200
        # The loopback address comes from the packaged settings.
        assert server.process.stdout.readline() == f"nnplay is at {server.url}/\n"
