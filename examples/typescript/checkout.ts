// A checkout, with a client that is typed from the server's own description.
//
//   export HOLDFAST_URL=http://127.0.0.1:7400 HOLDFAST_KEY=...
//   curl -H "Authorization: Bearer $HOLDFAST_KEY" $HOLDFAST_URL/openapi.json -o openapi.json
//   npm install && npm run build
//   node dist/checkout.js cart-1 MUG 2

import { setTimeout as sleep } from "node:timers/promises";
import createClient from "openapi-fetch";
import type { components, paths } from "./holdfast.js";

type Line = components["schemas"]["OrderLineRequest"];

// After a 503 or a lost reply, the outcome is unknown. Each write below counts once, so it is safe
// to send the same request again.
async function fetchWithRetries(request: Request): Promise<Response> {
  for (let attempt = 1; ; attempt++) {
    const isLast = attempt === 5;
    try {
      const response = await fetch(request.clone(), { signal: AbortSignal.timeout(10_000) });
      // Read here, so that a reply which breaks off is retried too.
      const body = await response.arrayBuffer();
      if (response.status !== 503 || isLast) return new Response(body, response);
    } catch (error) {
      if (isLast) throw error;
    }
    await sleep(1000 * attempt * (1 + Math.random()));
  }
}

const holdfast = createClient<paths>({
  baseUrl: process.env.HOLDFAST_URL ?? "http://127.0.0.1:7400",
  headers: { Authorization: `Bearer ${process.env.HOLDFAST_KEY}` },
  fetch: fetchWithRetries,
});

// Stands in for your payment provider. It gives the payment's id, or null if the card is declined.
async function charge(cart: string): Promise<string | null> {
  return `payment-for-${cart}`;
}

async function checkOut(cart: string, lines: Line[]): Promise<string> {
  // The cart's id is the order's, so a second click holds nothing more.
  const held = await holdfast.POST("/v1/orders", { body: { id: cart, lines, hold_seconds: 600 } });
  if (held.error) {
    if (held.error.code !== "out_of_stock") throw new Error(held.error.detail);
    const shortfalls = held.error.shortfalls ?? [];
    return shortfalls.map(({ sku, available }) => `Only ${available} of ${sku} left.`).join(" ");
  }
  // A repeat gets the order as it is now, which may be paid or expired.
  if (held.data.state !== "reserved") return `${cart} is ${held.data.state}.`;

  const params = { path: { id: cart } };
  const payment = await charge(cart);
  if (payment === null) {
    // If this fails, the hold still expires.
    await holdfast.POST("/v1/orders/{id}/cancel", { params, body: { if_state: "reserved" } });
    return "The card was declined.";
  }

  const paid = await holdfast.POST("/v1/orders/{id}/confirm", { params, body: { payment } });
  if (paid.error) {
    if (paid.error.code !== "refund_due") throw new Error(paid.error.detail);
    return `The order could not take the payment. Refund ${paid.error.refund} is due.`;
  }
  return `${cart} is ${paid.data.state}.`;
}

const [cart, sku, quantity] = process.argv.slice(2);
console.log(await checkOut(cart, [{ sku, quantity: Number(quantity) }]));
