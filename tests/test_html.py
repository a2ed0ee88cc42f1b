"""The pages of `report` and `reconcile`, read as a browser would read them."""

import re
from html.parser import HTMLParser

import pytest
from builders import call, write
from reconcile_builders import HAIKU, bill, calls, day_of, load

HOSTILE = '"><script>alert(1)</script><img src=x>{{ 7*7 }}</style>`<b>`'
MODEL = '"><script>alert(1)'  # a model's name loses its spaces and slashes
BUDGET = "[context_budget]\nmax_input_tokens = 200000\n"
_TAGS = (
    "html head meta title style body main header footer section figure h1 h2 h3 p span b i u small"
    " code pre div dl dt dd ul li table thead tr th td svg g rect line text"
)
_ATTRIBUTES = (
    "lang charset name content http-equiv class style role aria-label data-title viewbox transform"
    " x y x1 x2 y1 y2 dy width height fill stroke stroke-width text-anchor font-family font-size"
)


class Page(HTMLParser):
    """Every page that a test reads is also checked for anything that could run or fetch."""

    def __init__(self, run):
        super().__init__()
        self.source, self.elements, pieces = run.out, [], []
        self.handle_data = pieces.append
        self.feed(re.sub("<style>.*?</style>", "", run.out, flags=re.S))
        self.text = " ".join(" ".join(pieces).split())
        self.verdict = " ".join(re.findall("<span>(.*?) </span>", self.inside("h1")))
        assert {tag for tag, _ in self.elements} <= set(_TAGS.split())
        assert {name for _, named in self.elements for name in named} <= set(_ATTRIBUTES.split())
        assert not re.search(r"https?:|url\(|@import", run.out)
        assert "default-src 'none'" in run.out

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def inside(self, tag):
        return re.search(f"<{tag}>(.*?)</{tag}>", self.source, re.S)[1]

    def columns(self, name):
        """The heights of one series in the wide drawing, by its name in the legend."""
        colour = re.search(f'background:(#\\w+)"></i>{name}<', self.source)[1]
        heights = [float(a["height"]) for _, a in self.elements if a.get("fill") == colour]
        return heights[: len(heights) // 2]


@pytest.fixture
def page(ccost):
    return lambda *arguments: Page(ccost(*arguments, "--format", "html"))


def test_a_report_leads_with_its_verdict_and_has_every_chart(page):
    layers = {"system": 20_000, "retrieval": 80_000}
    good = calls(hours=(1, 2, 3), journey="refund", step="answer", outcome="resolved")
    bad = calls(hours=(4, 5, 6), journey="dispute", step="search", outcome="no", context=layers)
    load(good + bad, bill(good + bad + calls(range(6, 11))))
    write("ccost.toml", f"[report]\nhuman_cost_usd = 4\n{BUDGET}")
    shown = page("report")
    assert shown.verdict == (
        "The logged calls cost $9.00 and resolved 50.0% of cases. "
        "The dispute journey costs more than humans alone."
    )
    for figures in (
        "Cost per resolution $0.3000 30 of 60 cases",
        "Saved against humans $111.00",  # 30 cases at $4, less $9
        "come to $9.75: $0.75 more than was logged. Main cause: billed usage that is not in",
        "dispute 0 of 30 cases resolved none resolved refund 30 of 30 cases resolved $0.1500",
        "Spend by step answer 30 calls $4.50 search 30 calls $4.50",
        "dispute 100,000 tokens",
        "Logged against billed, by day",
        "The gap, by cause Unlogged billed usage that is not in the logs +$0.75",
    ):
        assert figures in shown.text
    for drawn in ('retrieval" style="width:40.00%', 'soft" style="left:70.00%'):
        assert drawn in shown.source


def test_a_reconciliation_draws_the_days_that_differ(ccost):
    made = calls(hours=(1, 2))
    load([c for c in made if day_of(c) < 8 or "T01" in c["ts"]], bill(made))
    run = ccost("reconcile", "--format", "html")
    shown = Page(run)
    assert run.code == 1
    assert shown.verdict.startswith("We were billed $0.45 more than we logged. To look into: ")
    assert "Logged $2.55 17 calls at our rates Billed $3.00" in shown.text
    both, above = shown.columns("Logged and billed"), shown.columns("Billed above the logs")
    assert [round(height / both[0], 6) for height in both] == [1] * 7 + [0.5] * 3
    assert [round(height / both[0], 6) for height in above] == [0] * 7 + [1] * 3


@pytest.mark.parametrize("without", [(), ("usd",), ("tokens",), ("model", "token_type")])
def test_matching_bills_raise_no_alarm(page, without):
    load(calls(), bill(calls(), without=without))
    shown = page("reconcile")
    assert shown.verdict == "The logs match the bills."
    assert ("by day, in tokens" in shown.text) == (without == ("usd",))
    assert len(set(shown.columns("Logged and billed"))) == 1
    assert "above the" not in shown.text


@pytest.mark.parametrize("without", [(), ("model", "token_type", "tokens")])
def test_a_missing_bill_is_not_shown_as_a_saving(page, without):
    load(calls(), bill(calls(range(1, 6)), lambda *_: 2, without))
    for command in ("report", "reconcile"):
        shown = page(command, "--period", "2026-11")
        assert "do not cover the same usage" in shown.text
        assert not re.search("(more|less) than (we|was) logged", shown.text)
        assert [bool(h) for h in shown.columns("Logged, with no bill")] == [False] * 5 + [True] * 5


def test_unknown_cost_is_in_the_verdict(page):
    load([*calls(), call(model="mystery")], [])
    shown = page("report")
    assert shown.verdict == "The logged calls cost at least $1.50."
    assert re.search('class="warning">Unpriced: 1 call', shown.source)
    assert "Spend by day" in shown.text


def test_a_few_cases_do_not_make_a_verdict(page):
    load(calls(journey="dispute", outcome="handoff"), [])
    write("ccost.toml", "[report]\nhuman_cost_usd = 4")
    shown = page("report")
    assert shown.verdict == "The logged calls cost $1.50."
    assert "It has too few cases to trust." in shown.text


@pytest.mark.parametrize(
    ("flags", "verdict"),
    [
        ("--period 2026-11-02..2026-11-03 --compare 2026-11-01", "Spend rose by $0.15 against"),
        ("--what-if model=claude-sonnet-4-6", "The model swap would add about $3.00."),
        ("--period 2026-11 --chargeback", "The bill of $1.50 is shared out by journey."),
        ("--period 2026-10", "No logged calls were found."),
        ("--period 2026-11-01 --amortize-cache", "The logged calls cost $0.15."),
    ],
)
def test_the_verdict_answers_what_was_asked(page, flags, verdict):
    load(calls(journey="refund"), bill(calls()))
    assert page("report", *flags.split()).verdict.startswith(verdict)


@pytest.mark.parametrize(
    "arguments",
    [
        ["report"],
        ["report", "--by", f"tag:{HOSTILE},model,tenant"],
        ["report", "--where", f"journey={HOSTILE}"],
        ["reconcile"],
        ["reconcile", "--by", "day"],
    ],
)
def test_names_stay_text(page, arguments):
    names = dict.fromkeys(["journey", "step", "tenant"], HOSTILE) | {"tags": {HOSTILE: HOSTILE}}
    made = calls(hours=(1, 2, 3), outcome="handoff", context={"system": 9}, **names)
    load([*made, *calls(step="b"), call(model=MODEL, **names)], bill(made + calls()))
    write("ccost.toml", "[report]\nhuman_cost_usd = 4")
    assert (HOSTILE if arguments[0] == "report" else MODEL) in page(*arguments).text


def test_a_closed_month_that_has_moved_says_so_in_every_format(ccost, page):
    load(calls(), bill(calls()))
    assert ccost("close", "2026-11", "--force").code == 0
    assert "adjustments" not in ccost("report").out
    price = f'[[prices]]\nprovider = "anthropic"\nmodel = "{HAIKU}"\nfrom = 2026-11-01\n'
    write("ccost.toml", f"{price}input = 2\noutput = 5")
    note = "these figures include adjustments since: logged +$1.00"
    assert note in " ".join(ccost("report", "--period", "2026-11-03").out.split())
    assert note in ccost("report", "--format", "json").json["notes"][0]
    assert note in ccost("report", "--format", "csv").err
    assert "adjustments" not in ccost("report", "--period", "2026-12").out
    for command in ("report", "reconcile"):
        assert note in re.search('class="warning">(.*)', page(command).source)[1]
