// Two conversations at once: node examples/node/support-bot.mjs && ccost ingest ccost-usage.jsonl
import { setTimeout as sleep } from "node:timers/promises";
import { costScope, recorded, setOutcome } from "./cost-scope.mjs";

// Stands in for `client.messages.create`, so that the example needs no key.
async function create({ model, prompt }) {
  await sleep(Math.random() * 10);
  return { model, text: "...", usage: { input_tokens: 100 * prompt.length, output_tokens: 100 } };
}

function ask(prompt) {
  const model = "claude-haiku-4-5";
  return recorded({ provider: "anthropic", model }, () => create({ model, prompt }));
}

async function handle(message, outcome) {
  await costScope({ step: "classify" }, () => ask(message));
  await costScope({ step: "answer" }, () => ask(message));
  setOutcome(outcome);
}

await Promise.all([
  costScope({ conversation_id: "c1", journey: "second-copy" }, () => handle("my invoice", "resolved")),
  costScope({ conversation_id: "c2", journey: "exchange" }, () => handle("it is the wrong size", "handoff")),
]);
