// Only compiled, beside the types made from /openapi.json: they must narrow, and catch mistakes.

import createClient from "openapi-fetch";
import type { components, paths } from "./holdfast.js";

export function figureOf(event: components["schemas"]["Event"]): number {
  if (event.type === "holdfast.stock.shortage") return event.data.missing;
  if (event.type === "holdfast.order.confirmed") return event.data.lines[0].quantity;
  // @ts-expect-error: only some events have it.
  return event.data.available;
}

export async function mistakes(holdfast = createClient<paths>()) {
  // @ts-expect-error: an order needs lines.
  await holdfast.POST("/v1/orders", { body: { id: "o" } });
  // @ts-expect-error: there is no such state.
  await holdfast.GET("/v1/orders", { params: { query: { state: "paid" } } });
  const { error } = await holdfast.GET("/v1/stock");
  // @ts-expect-error: a list is never refused so.
  return error?.code === "out_of_stock";
}
