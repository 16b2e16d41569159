// Loads a root with DeepSeek Harness's own libraries, and prints each session's messages as JSON.
// usage: node check.mjs ROOT zstd|none [SESSION_TO_CONTINUE PROMPT]
import { Context } from "@deepseek-ai/cordis";
import SessionStore, { KNOWN_SESSION_EVENT_TYPES, deriveEventMessage, foldSurface } from "@deepseek-ai/dsh-session";
import { SessionFormatEventCollector } from "@deepseek-ai/dsh-session-format";
import * as strict from "@deepseek-ai/dsh-session-format-v0-to-v1";
import JsonlStore from "@deepseek-ai/dsh-session-persistence-jsonl";
import assert from "node:assert/strict";

const [root, compression, continued, prompt] = process.argv.slice(2);
const context = new Context();
await context.plugin(SessionStore);
await context.plugin(JsonlStore, { root, compression });
const store = context.sessionPersistence;

// What a newer DSH does on opening a format 0 log.
function convert(rows) {
  const decoder = strict.releasedV0SessionFormatCodec.createDecoder(rows[0], "strict");
  const decoded = new SessionFormatEventCollector();
  rows.slice(1).forEach((row) => decoder.decodeRow(row, decoded));
  const inheritedEventCount = decoder.finish(decoded);
  const events = decoded.values;
  events.forEach((event) => strict.assertReleasedEventPayload(event, 0));
  strict.assertReleasedArtifactRelationships({ header: decoder.header, inheritedEventCount, events });

  const header = strict.sessionFormatV0ToV1.migrateHeader(decoder.header);
  const stage = strict.sessionFormatV0ToV1.createStage({
    sourceHeader: decoder.header,
    targetHeader: header,
    sourceInheritedEventCount: inheritedEventCount,
    sourceKind: "decoded",
  });
  const converted = new SessionFormatEventCollector();
  events.forEach((event) => stage.transformEvent(event, converted));
  const artifact = { header, inheritedEventCount: stage.finish(converted), events: converted.values };
  strict.restoreReleasedV1Artifact(artifact, KNOWN_SESSION_EVENT_TYPES);

  const first = (wanted) => events.findIndex(wanted);
  assert(first((event) => event.type === "step/start") < first((event) => event.surfaceOp), "a message before a step");
}

// One more turn, through DSH's own writer.
async function goOn(id, text) {
  const { events } = await store.load(id);
  const place = { turn: events.filter((event) => event.type === "turn/start").length + 1, step: 1 };
  const message = { id: "typed-in-dsh", role: "user", content: [{ type: "text", text }], source: { kind: "user" } };
  const more = [
    { type: "turn/start", data: { turn: place.turn } },
    { type: "step/start", data: place },
    { type: "user/message", data: message, surfaceOp: "append" },
    { type: "step/end", data: place },
    { type: "turn/end", data: { turn: place.turn, reason: { kind: "completed" } } },
  ];
  await store.append(id, more.map((event, i) => ({ ...event, seq: events.length + i, time: events.at(-1).time + 1000 })));
}

if (continued) await goOn(continued, prompt);
const sessions = {};
for (const header of await store.list()) {
  try {
    const { content } = await store.readRaw(header.id);
    const rows = content.trimEnd().split("\n").map((line) => JSON.parse(line));
    convert(rows);
    const { events } = await store.inspect(header.id);
    assert.equal(events.length, rows.length - 1, "the store had to repair it");
    (await store.prepare(header.id))[Symbol.dispose]();
    const messages = foldSurface(events).nodes.map((seq) => deriveEventMessage(events[seq]));
    sessions[header.id] = { header, messages };
  } catch (error) {
    throw new Error(`${header.id}: ${error.message}`, { cause: error });
  }
}
process.stdout.write(JSON.stringify(sessions), () => process.exit(0));
