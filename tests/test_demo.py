"""`ccost demo`, its sample data, and the guide that quotes it."""

import csv
import gzip
import json
import re
import shlex
from collections import Counter
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from builders import write

from ccost.sample_data import generate

SAMPLES = Path(generate.__file__).parent


def test_the_demo_tells_its_story_and_leaves_your_files_alone(ccost, monkeypatch):
    for name in ("ccost.duckdb", "ccost.toml", "mine.duckdb", "mine.toml"):
        write(name, "not to be read")
    monkeypatch.setenv("CCOST_DB", str(Path("mine.duckdb").resolve()))
    monkeypatch.setenv("CCOST_CONFIG", str(Path("mine.toml").resolve()))
    run = ccost("demo")
    assert run.code == 0
    assert [file.read_text() for file in Path().iterdir()] == ["not to be read"] * 4
    assert max(map(len, run.out.splitlines())) <= 80
    _, _, leak, price, cases, steps = (
        " ".join(part.split()) for part in re.split(r"(?m)^\d\. ", run.out)
    )
    assert f"Since {generate.LEAK_DAY}, step `rerank` no longer logs" in leak
    assert f"Since {generate.CONTRACT_DAY}, claude-sonnet-4-6 is billed at input $2.70" in price
    assert re.search(r"ccost\.toml: \[\[prices\]\] .* input = 2\.7 ", price)
    assert re.search(r"Per resolution .* billing-dispute", cases)
    assert re.search(r"Share ─+ answer", steps)


def test_keep_refuses_a_folder_that_is_in_use(ccost):
    write("ccost.toml", "mine")
    run = ccost("demo", "--keep", ".")
    assert (run.code, run.out) == (2, "")
    assert [file.read_text() for file in Path().iterdir()] == ["mine"]


def test_the_sample_files_are_what_the_generator_makes():
    assert not re.search(r"(?m)^\s*(from|import) (ccost|\.)", Path(generate.__file__).read_text())
    files = generate.generate()
    assert files.keys() == {f.name for f in SAMPLES.iterdir() if f.suffix in (".gz", ".csv")}
    for name, content in files.items():
        stored = (SAMPLES / name).read_bytes()
        is_same = (gzip.decompress(stored) if name.endswith(".gz") else stored) == content
        assert is_same, f"{name} is stale: run python -m ccost.sample_data.generate"


def test_ccost_prices_the_samples_as_the_generator_does(ccost, monkeypatch, spend):
    ccost("demo", "--keep", "sample")
    monkeypatch.chdir("sample")
    logged = [
        json.loads(line)
        for line in gzip.decompress(Path("calls.jsonl.gz").read_bytes()).splitlines()
    ]
    for call in logged:
        call["ts"] = datetime.fromisoformat(call["ts"])
    expected = Counter()
    for provider in generate.ZONES:
        for _, model, _, _, usd in generate.billed(logged, provider):
            expected[model.removesuffix("-20251001")] += usd
    assert {model: Decimal(usd) for model, usd in spend("model").items()} == expected

    billed = sum(
        Decimal(row[column])
        for name, column in (("anthropic-cost.csv", "cost_usd"), ("google-bill.csv", "amount_usd"))
        for row in csv.DictReader(Path(name).read_text(encoding="utf-8").splitlines())
    )
    result = ccost("reconcile", "--format", "json").json
    assert Decimal(result["total"]["gap_usd"]) == billed - expected.total()
    assert [(f["kind"], f["step"]) for f in result["findings"]] == [("unlogged", "rerank")]


def test_the_guide_quotes_what_its_commands_print(ccost, monkeypatch):
    guide = (Path(__file__).parents[1] / "docs" / "guide.md").read_text(encoding="utf-8")
    ccost("demo", "--keep", "sample")
    monkeypatch.chdir("sample")
    quotes = re.findall(r"```sh\nccost ([^\n]*)\n```\n\n```text\n(.*?)```", guide, re.S)
    assert len(quotes) == guide.count("```text") > 0
    for command, quote in quotes:
        printed = " ".join(ccost(*shlex.split(command)).out.split())
        for line in quote.splitlines():
            assert " ".join(line.split()) in printed, command
