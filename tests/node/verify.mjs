// Reads {secret, requests: [{headers, body}]}, with each body in base64. For each request it prints
// {payload} if the Standard Webhooks library accepts it, and {error} if not.

import { json } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";

const { secret, requests } = await json(process.stdin);
const webhook = new Webhook(secret);

function verdict({ headers, body }) {
  try {
    return { payload: webhook.verify(Buffer.from(body, "base64"), headers) };
  } catch (error) {
    return { error: error.message };
  }
}

console.log(JSON.stringify(requests.map(verdict)));
