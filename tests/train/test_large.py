"""Large models by the verbs that users run, on the tiny encoder and the toy language."""

import random
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import load_file

import streampunct
from streampunct.networks.encoder.cascade_config import CascadeConfig
from streampunct.networks.encoder.folder import ADAPTER, OWN_BASE, OWN_TAGGER, LargeFolder
from streampunct.networks.encoder.runner import open_encoder
from streampunct.networks.folder import CARD
from streampunct.networks.tagger.shape import CASES, MARKS
from streampunct.text.languages import language_of
from streampunct.text.marks import COMMA, NONE, PERIOD, QUESTION
from streampunct.training import loop
from streampunct.training.corpus import label_lines, read_lines
from streampunct.training.large.sources import FileSource, LabelledSource
from streampunct.training.large.spoken import number_in_words
from streampunct.training.large.trials import Trials
from tests.examples.samples import SAMPLES, sample
from train import large_teacher

TAGGER = "--words 7000 --epochs 1 --batch 8 --learning-rate 0.03"
ADAPTER_STEPS = "--subwords 45000 --epochs 2 --batch 300 --dev-subwords 300 --rank 4 --layers 2 --learning-rate 0.02"


@pytest.fixture(autouse=True)
def in_a_cache_of_its_own(tiny_large, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    shutil.copytree(tiny_large / OWN_BASE, tmp_path / "encoder")


def encoder_marks(model, words):
    likely = large_teacher.probabilities(open_encoder(LargeFolder.open(model), "cpu"), words.split())
    return likely[:, :MARKS].argmax(1).tolist()


def test_a_teacher_reads_marks_off_last_subwords_and_cases_off_first_ones():
    def score(windows, firsts):
        """Each subword votes for the mark and the case that its own number gives."""
        assert max(map(len, windows)) == large_teacher.SPAN + 2
        asked = (np.array(window[first:-1]) for window, first in zip(windows, firsts, strict=True))
        return [np.hstack([np.eye(MARKS)[ids % MARKS], np.eye(CASES)[ids % CASES]]) for ids in asked]

    runner = SimpleNamespace(score=score, subwords=SimpleNamespace(opening=0, closing=0, of=lambda key: key.encode()))
    keys = ["a", "bc", "defgh", "ijk"] * 12
    likely = large_teacher.probabilities(runner, keys)
    assert likely[:, :MARKS].argmax(1).tolist() == [ord(key[-1]) % MARKS for key in keys]
    assert likely[:, MARKS:].argmax(1).tolist() == [ord(key[0]) % CASES for key in keys]


def test_a_large_model_is_fitted_then_teaches_a_small_one_and_is_fine_tuned(
    train, toy_file, rows_of, tmp_path, monkeypatch
):
    path = toy_file("toy.txt")
    toy_file("dev.txt", 20, seed=1)
    command = f"fit-large en toy.txt --dev dev.txt --base encoder --out big --shares toy=2 {ADAPTER_STEPS}"
    train(command)
    assert f"python -m train {command}" in (tmp_path / "big" / CARD).read_text()
    assert encoder_marks("big", "river well stone right green done") == [NONE, COMMA, NONE, QUESTION, NONE, PERIOD]
    train("tune big dev.txt --calls 1")
    eager = LargeFolder.open("big").cascade
    train("tune big dev.txt --calls 0")
    assert LargeFolder.open("big").cascade.ask_below < eager.ask_below

    adapter = (tmp_path / "big" / ADAPTER).read_bytes()
    with monkeypatch.context() as finished:
        finished.delattr(loop, "_train_epoch")
        train(command)
    assert (tmp_path / "big" / ADAPTER).read_bytes() == adapter

    one_step = "--subwords 300 --epochs 1 --batch 300 --dev-subwords 300 --rank 4 --layers 2 --tuning-words 50"
    train(f"fit-large en toy.txt --dev dev.txt --base encoder --out on --start big {one_step}")
    assert encoder_marks("on", "river well stone right") == [NONE, COMMA, NONE, QUESTION]

    # The text now has commas in other places, and a student must follow its teacher against it.
    path.write_text(path.read_text().replace("well,", "well").replace("stone", "stone,"))
    train(f"fit-large en toy.txt --dev toy.txt --base encoder --out taught --teacher big {ADAPTER_STEPS}")
    assert encoder_marks("taught", "river well stone green done") == [NONE, COMMA, NONE, NONE, PERIOD]
    monkeypatch.setattr(large_teacher, "PART_WORDS", 1000)
    train(f"distil --teacher big --teacher-share 0.95 --lang en toy.txt --out student --hidden 32 {TAGGER}")
    assert streampunct.load("student").punctuate("river well stone green done") == "River well, stone green done."

    train(f"fit-large student dev.txt --dev dev.txt --base encoder --out both {ADAPTER_STEPS}")
    shutil.rmtree(tmp_path / "student"), shutil.rmtree(tmp_path / "encoder")
    until_sure = "--passes 20 --adapter-learning-rate 0.02"
    rows = rows_of(train(f"streampunct finetune both toy.txt --out tuned {TAGGER} {until_sure}"))
    assert float(rows["before (both)"]["F1"]) + 10 < float(rows["after (tuned)"]["F1"])
    assert encoder_marks("tuned", "river well stone green done") == [NONE, NONE, COMMA, NONE, PERIOD]
    assert LargeFolder.open("tuned").tagger.path.name == OWN_TAGGER
    before, after = (load_file(tmp_path / name / ADAPTER) for name in ("both", "tuned"))
    assert all((after[name] >= before[name]).all() for name in before if name.endswith("reach"))


def test_a_model_of_many_languages_is_fitted_scored_and_fine_tuned(train, toy_file, rows_of, tmp_path):
    toy = toy_file("toy.txt").read_text()
    for code, text in ("es", re.sub(r"(?i)\bstone", "¿stone", toy)), ("hi", toy.replace(".", "।")):
        (tmp_path / code).mkdir()
        (tmp_path / code / "toy.txt").write_text(text, encoding="utf-8")
    steps = f"{ADAPTER_STEPS} --depth 1 --layers 1 --window 16 --tuning-words 100"
    train(f"fit-large multi es hi --dev es hi --base encoder --out many --shares es=3 hi/toy=2 {steps}")
    folder = LargeFolder.open("many")
    assert (folder.codes, folder.has_tagger, folder.cascade.window) == (("multi", "es", "hi"), False, 16)
    assert (
        streampunct.load("many", lang="es").punctuate("river well stone green done") == "River well, ¿stone green done?"
    )
    assert streampunct.load("many", lang="hi").punctuate("river well green done") == "River well, green done।"
    assert "toy.txt: 300 words" in train("score many hi/toy.txt --lang hi --words 300")
    rows = rows_of(train("streampunct finetune many toy.txt --out tuned --epochs 1 --adapter-subwords 3000"))
    assert float(rows["after (tuned)"]["F1"]) > 80 and LargeFolder.open("tuned").codes == folder.codes


def test_tuning_leans_on_the_tagger_against_a_random_encoder_and_keeps_its_delay(train, tiny_large, tmp_path):
    shutil.copytree(tiny_large, tmp_path / "big")
    (tmp_path / "dev.txt").write_text(sample("en"), encoding="utf-8")
    train("tune big dev.txt --words 300 --calls 1")
    rules = LargeFolder.open("big").cascade
    assert rules.tagger_weight > CascadeConfig().tagger_weight and rules.ask_below < CascadeConfig().ask_below
    trials = Trials(LargeFolder.open("big"), [label_lines(sample("en").splitlines(), language_of("en"))[:300]])
    assert 0.8 * trials.small_model.delay < trials.of(rules).delay <= trials.small_model.delay


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit-large en toy.txt --dev toy.txt --base encoder --out out --shares tyo=2", "--shares names 'tyo'"),
        ("fit-large en toy.txt --dev empty.txt --base encoder --out out", "empty.txt: no words"),
        ("fit-large en toy.txt --dev toy.txt --base . --out out", "config.json"),
        ("fit-large en toy.txt --dev toy.txt --base encoder --out small", "holds a small model"),
        ("fit-large vi toy.txt --dev toy.txt --base encoder --out out --teacher big", "knows en, not vi"),
        ("fit-large en toy.txt --dev toy.txt --base encoder --out out --teacher en-large", "another tokenizer.json"),
        ("finetune en toy.txt --out big", "holds a large model"),
        ("finetune big toy.txt --out big", "model to start from"),
        ("streampunct finetune big toy.txt --out out --adapter-subwords 0", "--adapter-subwords must be at least 1"),
        ("distil --teacher big --lang vi toy.txt --out out", "knows en, not vi"),
    ],
)
def test_bad_input_is_refused_with_its_cause(train, toy_file, tiny_large, tmp_path, command, cause):
    toy_file("toy.txt"), (tmp_path / "empty.txt").touch(), (tmp_path / "big").symlink_to(tiny_large)
    (tmp_path / "small").mkdir(), (tmp_path / "small" / "config.json").write_text("{}")
    assert cause in train(command, refused=True)
    assert not (tmp_path / "out").exists()


def test_a_passage_starts_a_line_and_wraps_round_a_short_text(tmp_path):
    lines, english, rng = ["One two.", "Three.", "Four five six."], language_of("en"), random.Random(0)
    (path := tmp_path / "short.txt").write_text("\n".join(lines))
    for source in FileSource(path, english), LabelledSource([label_lines([line], english) for line in lines], english):
        passages = {" ".join(source.passage(4, rng, opens_line=True).keys) for _ in range(40)}
        assert passages == {"one two three four", "three four five six", "four five six one"}


@pytest.mark.parametrize("code", ["en", "vi", "zh"])
def test_a_passage_cut_from_lines_has_the_labels_of_the_whole_text(code):
    def rows(text):
        return tuple(zip(text.keys, text.marks, text.cases, text.opens_line, strict=True))

    path, language, rng = SAMPLES / f"{code}.txt", language_of(code), random.Random(0)
    twice = rows(label_lines(read_lines(path) * 2, language))
    source = FileSource(path, language)
    passages = {rows(source.passage(12, rng, opens_line=False)) for _ in range(300)}
    assert len(passages) > 100 and passages <= {twice[first : first + 12] for first in range(len(twice))}


@pytest.mark.parametrize(
    ("code", "key", "spoken"),
    [
        ("en", "1984", "nineteen eighty four"),
        ("en", "2.5%", "two point five percent"),
        ("en", "21st", "twenty first"),
        ("vi", "1.000", "một nghìn"),
        ("zh", "15%", "百 分 之 十 五"),
        ("de", "15", "fünfzehn"),
        ("hi", "15", ""),
    ],
)
def test_numbers_are_spelled_as_a_recogniser_would(code, key, spoken):
    assert number_in_words(key, language_of(code)) == spoken.split()
