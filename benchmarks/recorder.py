"""What the recorder costs an app, in CPU time. Run: python benchmarks/recorder.py"""

import json
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from statistics import median

import anthropic
import httpx2

import ccost

USAGE = {
    "input_tokens": 900,
    "output_tokens": 120,
    "cache_read_input_tokens": 4000,
    "cache_creation_input_tokens": 0,
    "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0},
    "service_tier": "standard",
}
MODEL = "claude-haiku-4-5"
CONTENT = [{"type": "text", "text": "word " * 100}]
MESSAGE = json.dumps({"id": "msg_1", "model": MODEL, "content": CONTENT, "usage": USAGE}).encode()


def import_ms(statement):
    code = f"import time; t = time.process_time(); {statement}; print(time.process_time() - t)"
    with tempfile.TemporaryDirectory() as cache:
        # As in an installed package, the bytecode is cached: -E ignores a setting against that.
        command = [sys.executable, "-E", "-X", f"pycache_prefix={cache}", "-c", code]
        return 1e3 * min(float(subprocess.check_output(command)) for _ in range(15))


def call_us(*functions, number):
    """Medians over the fastest rounds. The functions take turns, so noise falls on all alike."""
    rounds = [
        [timeit.timeit(function, timer=time.process_time, number=number) for function in functions]
        for _ in range(2000)
    ]
    quiet = sorted(rounds, key=sum)[:100]
    return [1e6 * median(times) / number for times in zip(*quiet, strict=True)]


def sdk_call(wrap):
    def reply(_):
        headers = {"content-type": "application/json"}
        return httpx2.Response(200, headers=headers, content=iter([MESSAGE]))

    http = httpx2.Client(transport=httpx2.MockTransport(reply))
    client = wrap(anthropic.Anthropic(api_key="dummy", http_client=http))
    prompt = [{"role": "user", "content": "Hello"}]
    return lambda: client.messages.create(model=MODEL, max_tokens=200, messages=prompt)


def main():
    def show(name, value, unit):
        print(f"{name:<44}{value:>8.1f} {unit}")

    show("import ccost", import_ms("import ccost"), "ms")
    show("... and load the recorder", import_ms("from ccost import instrument"), "ms")
    with (
        tempfile.TemporaryDirectory() as folder,
        ccost.cost_scope(conversation_id="c1", tenant="acme", journey="second-copy"),
        ccost.cost_scope(step="answer"),
    ):
        ccost.configure(Path(folder, "usage.jsonl"))
        (direct,) = call_us(lambda: ccost.record_usage(model=MODEL, usage=USAGE), number=5)
        bare, recorded = call_us(sdk_call(lambda c: c), sdk_call(ccost.instrument), number=2)
    show("record_usage", direct, "µs")
    show("an SDK call answered from memory", bare, "µs")
    show("... and what instrument adds to it", recorded - bare, "µs")


if __name__ == "__main__":
    main()
