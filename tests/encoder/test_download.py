"""Delivery of the base, from a stand-in for Hugging Face that runs in the test."""

import hashlib
import http.server
import importlib.util
import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest
from huggingface_hub import constants

from streampunct.cli import main
from streampunct.networks.encoder.base import BASE_FILES, BASE_WEIGHTS
from streampunct.networks.encoder.cache import GRAPH_WEIGHTS, PARTIAL
from streampunct.networks.encoder.folder import ADAPTER, OWN_BASE, LargeFolder
from streampunct.networks.encoder.runner import open_encoder
from streampunct.networks.folder_files import CONFIG


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        if (data := self.server.files.get(self.path.rpartition("/")[2])) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD() or b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tiny_large, tmp_path, monkeypatch):
    """It serves the tiny base, to this process and its children, whose caches are empty."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {name: (tiny_large / OWN_BASE / name).read_bytes() for name in BASE_FILES}
        server.cache = tmp_path / "assets" / "streampunct"
        url = f"http://127.0.0.1:{server.server_port}"
        for name, value in ("HF_HUB_CACHE", tmp_path / "hub"), ("HF_ASSETS_CACHE", tmp_path / "assets"):
            monkeypatch.setenv(name, str(value))
            monkeypatch.setattr(constants, name, str(value))
        monkeypatch.setenv("HF_ENDPOINT", url)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def bare(tiny_large, tmp_path):
    """The tiny model as a wheel would hold it."""
    (path := tmp_path / "bare").mkdir()
    for name in CONFIG, ADAPTER:
        shutil.copy(tiny_large / name, path)
    return str(path)


def scores(path):
    return open_encoder(LargeFolder.open(path), "cpu").score([[1, 200, 300, 400, 2]], [1])[0].tolist()


def refusal(capsys, *args):
    assert main(["download", *map(str, args)]) == 2
    [line] = [line for line in capsys.readouterr().err.split("\n") if line.strip() and "%|" not in line]
    return line


def test_the_first_load_fetches_and_later_ones_need_only_the_graph(hub, bare, tiny_large, tmp_path):
    assert scores(bare) == scores(tiny_large)
    hub.files.clear()
    shutil.rmtree(tmp_path / "hub")
    assert scores(bare) == scores(tiny_large)


def test_a_damaged_graph_is_built_again(hub, bare, tiny_large):
    scores(bare)
    [table] = hub.cache.glob("graph-*/*.npy")
    table.write_bytes(bytes(table.stat().st_size))
    assert scores(bare) == scores(tiny_large)


def test_a_written_folder_needs_no_network_and_no_cache(hub, bare, tiny_large, tmp_path):
    out = tmp_path / "new" / "offline"
    for _ in range(2):
        assert main(["download", bare, "--out", str(out)]) == 0
    hub.files.clear()
    for cache in "hub", "assets":
        shutil.rmtree(tmp_path / cache)
    assert scores(out) == scores(tiny_large)
    assert open_encoder(LargeFolder.open(out), "reference").score([[1, 200, 2]], [1])[0].shape == (1, 12)
    assert not (tmp_path / "assets").exists()


@pytest.mark.parametrize("name", ["notes.txt", "README.md", CONFIG])
def test_a_folder_with_other_contents_is_left_alone(hub, bare, tmp_path, capsys, name):
    (out := tmp_path / "out").mkdir()
    (out / name).write_text("mine")
    assert "choose a new or empty folder" in refusal(capsys, bare, "--out", out)
    assert [path.read_text() for path in out.iterdir()] == ["mine"]


def test_a_wrong_hash_names_the_file_to_delete(hub, bare, capsys):
    right = hub.files[BASE_WEIGHTS]
    hub.files[BASE_WEIGHTS] = right[:-1] + b"x"
    line = refusal(capsys, bare)
    assert "model.safetensors of tests/tiny does not have the SHA-256" in line
    assert not hub.cache.exists()
    hub.files[BASE_WEIGHTS] = right
    os.remove(line.partition("delete ")[2].partition(",")[0])  # noqa: PTH107
    assert main(["download", bare]) == 0


def test_no_network_says_how_to_do_without(hub, bare, capsys, monkeypatch):
    monkeypatch.setattr(Hub, "do_HEAD", lambda _: None)  # it hangs up
    monkeypatch.setattr("time.sleep", lambda _: None)  # between the client's attempts
    line = refusal(capsys, bare)
    assert "cannot download tests/tiny" in line
    assert "--out FOLDER" in line


@pytest.mark.parametrize("cache", ["hub", "assets"])
def test_a_cache_that_cannot_be_written_is_named(hub, bare, tmp_path, capsys, cache):
    (tmp_path / cache).touch()
    line = refusal(capsys, bare)
    assert "set HF_HOME" in line and str(tmp_path / cache) in line and "network" not in line


def test_a_written_folder_with_an_earlier_graph_needs_no_cache_either(hub, tiny_large, tmp_path):
    earlier = shutil.copytree(tiny_large, tmp_path / "earlier")
    [graph] = earlier.glob("graph-*")
    graph.rename(earlier / "graph-0123456789abcdef")
    (tmp_path / "assets").touch()
    assert scores(earlier) == scores(tiny_large)


def test_a_model_that_cannot_run_is_not_called_ready(hub, bare, capsys, monkeypatch):
    monkeypatch.delattr("tokenizers.Tokenizer")
    with pytest.raises(ImportError):
        main(["download", bare])
    assert "ready" not in capsys.readouterr().err


def test_a_language_with_no_small_model_asks_for_the_base_of_many_languages(hub, capsys):
    assert "FacebookAI/xlm-roberta-base" in refusal(capsys, "pt-BR")


def test_no_extra_and_no_large_model_are_refused(bare, capsys, monkeypatch):
    assert "small models need no download" in refusal(capsys, "en")
    assert "one model" in refusal(capsys, bare, bare, "--out", "anywhere")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name != "tokenizers")
    assert "needs tokenizers: install streampunct with its large extra" in refusal(capsys, bare)


def test_two_processes_finish_what_a_killed_one_began_and_import_no_torch(hub, bare, tiny_large):
    load = (
        "import sys; from signal import raise_signal; from streampunct.cli import main; {before}"
        "sys.exit(main(['download', sys.argv[1]]) or 'torch' in sys.modules)"
    )
    kill = "import streampunct.networks.encoder.graph as g; g.write_subword_vectors = lambda *_: raise_signal(9);"
    assert subprocess.run([sys.executable, "-c", load.format(before=kill), bare]).returncode == -signal.SIGKILL
    assert (hub.cache / PARTIAL / GRAPH_WEIGHTS).exists()
    assert not list(hub.cache.glob("graph-*"))
    racing = [subprocess.Popen([sys.executable, "-c", load.format(before=""), bare]) for _ in range(2)]
    assert [process.wait(120) for process in racing] == [0, 0]
    assert not (hub.cache / PARTIAL).exists()
    assert scores(bare) == scores(tiny_large)


def test_the_command_starts_without_the_extra():
    program = "import sys, streampunct.cli, streampunct.networks.encoder.runner; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"filelock", "huggingface_hub", "onnx", "tokenizers", "torch"} & set(modules)
