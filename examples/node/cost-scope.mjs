// Cost scopes for Node. Copy this file into your app.
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";

const scopes = new AsyncLocalStorage();

export function costScope(labels, work) {
  return scopes.run({ ...scopes.getStore(), ...labels }, work);
}

// Runs one attempt at a call, and logs it whether it succeeds or fails.
export async function recorded(fields, call) {
  const event = { id: randomUUID(), ts: new Date(), ...scopes.getStore(), ...fields };
  try {
    const response = await call();
    const { id = event.id, model = event.model, service_tier, usage = null, tool_usage } = response;
    write({ ...event, id, model, service_tier, status: "ok", usage, tool_usage });
    return response;
  } catch (error) {
    write({ ...event, status: "error", usage: null });
    throw error;
  }
}

export function setOutcome(outcome) {
  const { conversation_id, journey } = scopes.getStore() ?? {};
  write({ ts: new Date(), conversation_id, journey, outcome });
}

function write(event) {
  try {
    appendFileSync(process.env.CCOST_LOG || "ccost-usage.jsonl", JSON.stringify(event) + "\n");
  } catch (error) {
    console.error(`ccost could not record an event: ${error.message}`);
  }
}
