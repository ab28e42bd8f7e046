import pytest

COMMAS = "We walked to the pier, and it began to rain, and we ran home.\nSo, that was that."
PERIODS = "We walked to the pier. And it began to rain. And we ran home.\nSo that was that."


@pytest.fixture
def corpus(tmp_path):
    documents = [f"{style} It was day {day}." for day, style in enumerate([COMMAS, PERIODS, COMMAS] * 2)]
    (tmp_path / "all.txt").write_text("\n\n".join(documents), encoding="utf-8")
    (tmp_path / "periods.txt").write_text("The shop was shut. And the bus had gone. So we walked.\n" * 50)
    (tmp_path / "commas.tsv").write_text("it\tO\nshut\tCOMMA\nand\tO\nwent\tPERIOD\nso\tCOMMA\nthere\tPERIOD\n" * 50)
    return documents


@pytest.mark.parametrize(("flags", "days"), [("periods.txt", [1, 4]), ("commas.tsv --share 0.67", [0, 2, 3, 5])])
def test_the_documents_in_the_samples_style_are_kept_whole_and_in_order(train, corpus, tmp_path, flags, days):
    assert f"{len(days)} of 6 documents" in train(f"pick en all.txt --out new/picked.txt --like {flags}")
    assert (tmp_path / "new/picked.txt").read_text() == "".join(corpus[day] + "\n\n" for day in days)


def test_a_corpus_as_an_editor_saves_it_gives_the_same_documents(train, corpus, tmp_path):
    (tmp_path / "saved.txt").write_text("\n\n" + "\n \n\n".join(corpus), encoding="utf-8-sig", newline="\r\n")
    train("pick en all.txt --like periods.txt --out clean.txt")
    train("pick en saved.txt --like periods.txt --out other.txt")
    assert (tmp_path / "other.txt").read_bytes() == (tmp_path / "clean.txt").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("all.txt --like periods.txt --out all.txt", "exists already"),
        ("all.txt --like periods.txt --out out.txt.xz", "plain text"),
        ("all.txt --like periods.txt --out out.txt --share 30", "--share must be"),
        ("all.txt --like empty.txt --out out.txt", "no words"),
        ("periods.txt --like periods.txt --out out.txt", "several documents"),
        ("bare.txt --like periods.txt --out out.txt", "no marks"),
    ],
)
def test_bad_input_is_refused(train, corpus, tmp_path, arguments, cause):
    (tmp_path / "empty.txt").touch()
    (tmp_path / "bare.txt").write_text("we walked to the pier\n\nit began to rain\n")
    assert cause in train(f"pick en {arguments}", refused=True)
    assert not (tmp_path / "out.txt").exists()
