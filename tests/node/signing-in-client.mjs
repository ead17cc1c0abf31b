// Signs in to a gateway with the official TypeScript client, and prints the names of its prompts.
// It prints the address for the browser, and reads the one that the browser returns to.

import { text } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const kept = {};
const redirectUrl = "http://127.0.0.1:33418/";
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "typescript", redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" },
  redirectToAuthorization: (url) => console.log(url.href),
};
for (const name of ["ClientInformation", "Tokens", "CodeVerifier", "DiscoveryState"]) {
  authProvider[`save${name}`] = (value) => (kept[name] = value);
  authProvider[name[0].toLowerCase() + name.slice(1)] = () => kept[name];
}

const newTransport = () => new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider });
const newClient = () => new Client({ name: "typescript", version: "1.0" });

const refused = newTransport();
await newClient().connect(refused).catch(() => {});
await refused.finishAuth(new URL(await text(process.stdin)).searchParams);

const client = newClient();
await client.connect(newTransport());
console.log((await client.listPrompts()).prompts.map((prompt) => prompt.name).join(" "));
await client.close();
