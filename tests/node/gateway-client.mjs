// Drives a gateway with the official TypeScript client, and prints what it saw as JSON.
// Usage: node gateway-client.mjs URL legacy|auto

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [url, mode] = process.argv.slice(2);
const client = new Client(
  { name: "typescript", version: "1.0" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } },
);
client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { answer: "blue" } }));
await client.connect(new StreamableHTTPClientTransport(new URL(url)));

const texts = ({ messages }) => messages.map((message) => message.content.text);
const seen = {
  version: client.getNegotiatedProtocolVersion(),
  names: (await client.listPrompts()).prompts.map((prompt) => prompt.name),
  rendered: texts(await client.getPrompt({ name: "team_review", arguments: { code: "x" } })),
  asked: texts(await client.getPrompt({ name: "team_asks" })),
  completed: (await client.complete({
    ref: { type: "ref/prompt", name: "team_review" },
    argument: { name: "tone", value: "k" },
  })).completion.values,
  found: (await client.callTool({ name: "search_prompts", arguments: { query: "review" } })).structuredContent,
  unknown: await client.getPrompt({ name: "nothing" }).catch((error) => error.code),
};
await client.close();
console.log(JSON.stringify(seen));
