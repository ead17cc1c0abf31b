// A real OpenID provider on loopback, which prints its issuer and runs until its input ends.
// Usage: node openid-provider.mjs '{"redirectUris": [...], "accounts": {"login": {claims}}}'

import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const { redirectUris, accounts } = JSON.parse(process.argv[2]);
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [{ client_id: "promptshelf", client_secret: "client-secret", redirect_uris: redirectUris }],
  claims: { profile: ["name", "groups", "realm_access"] },
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } }, // its own pages load a font from the internet
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
});

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html");
    return response.end('<form method="post"><input name="login"><button>Sign in</button></form>');
  }
  const accountId = new URLSearchParams(await text(request)).get("login");
  if (!accounts[accountId]) return provider.interactionFinished(request, response, { error: "access_denied" });
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const consent = { grantId: await grant.save() };
  return provider.interactionFinished(request, response, { login: { accountId }, consent });
}

const protocol = provider.callback();
server.on("request", (request, response) => (request.url.startsWith("/interaction/") ? interact : protocol)(request, response));
process.stdin.on("end", () => process.exit()).resume();
console.log(issuer);
