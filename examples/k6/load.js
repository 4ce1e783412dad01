// A flash sale, beside returns that each arrive several times at once. It exits 99 if a unit is
// oversold or left unsold, or if a return is restocked twice or never.
//
//   k6 run -e BUYERS=100000 -e UNITS=1000 load.js
//
// It makes SKUs of its own. Its orders stay in the store and reach its sinks, so use a test server.

import { sleep } from 'k6';
import exec from 'k6/execution';
import http from 'k6/http';
import { Counter } from 'k6/metrics';

const URL = __ENV.HOLDFAST_URL || 'http://127.0.0.1:7400';
const WAREHOUSE = __ENV.WAREHOUSE; // Needed only if there are several.
const UNITS = Number(__ENV.UNITS || 1000);
const BUYERS = Number(__ENV.BUYERS || 10000);
const RETURNS = Number(__ENV.RETURNS || 500);
const COPIES = Number(__ENV.COPIES || 4);
const VUS = Number(__ENV.VUS || 50);
const ATTEMPTS = 8;

const sold = new Counter('sold');
const oversold = new Counter('oversold');
const restocked = new Counter('restocked');
const restockedTwice = new Counter('restocked_twice');
const unexpected = new Counter('unexpected_replies');

const scenario = (name, iterations) => (
  { executor: 'shared-iterations', exec: name, iterations, vus: Math.min(VUS, iterations) });

export const options = {
  scenarios: { sale: scenario('buy', BUYERS), returns: scenario('sendBack', RETURNS) },
  batchPerHost: COPIES,
  thresholds: {
    sold: [`count==${Math.min(UNITS, BUYERS)}`], // By what buyers were told.
    oversold: ['count==0'], // By the server's counters, as are the next two.
    restocked: [`count==${RETURNS}`],
    restocked_twice: ['count==0'],
    unexpected_replies: ['count==0'],
  },
};

http.setResponseCallback(http.expectedStatuses(200, 201, 409));

function request(path, body) {
  const headers = { Authorization: `Bearer ${__ENV.HOLDFAST_KEY}`, 'Content-Type': 'application/json' };
  return [body ? 'POST' : 'GET', URL + path, body ? JSON.stringify(body) : null, { headers }];
}

// Sends the same request, and so the same id, until there is an answer. Status 0 is no reply.
function answerTo(sent, reply = http.request(...sent)) {
  for (let attempt = 1; attempt < ATTEMPTS; attempt++) {
    if (reply.status !== 0 && reply.status !== 429 && reply.status < 500) break;
    sleep((Number(reply.headers['Retry-After']) || 0) + 0.05 * 2 ** attempt * Math.random());
    reply = http.request(...sent);
  }
  return reply;
}

function must(path, body) {
  const reply = answerTo(request(path, body));
  if (!succeeded(reply)) throw new Error(`${path}: ${reply.status} ${reply.body || reply.error}`);
  return reply.json();
}

const succeeded = (reply) => reply.status === 200 || reply.status === 201;

export function setup() {
  const run = `k6-${Date.now().toString(36)}`;
  const [onSale, sentBack] = [`${run}-sale`, `${run}-returns`];
  // Enough has shipped to cover every copy, so only a return's id keeps it from counting twice.
  const shipped = RETURNS * COPIES;
  must('/v1/adjustments', { id: run, reason: 'purchase', lines: [
    { sku: onSale, delta: UNITS, warehouse: WAREHOUSE },
    { sku: sentBack, delta: shipped, warehouse: WAREHOUSE }] });
  must('/v1/orders', { id: run, confirm: true, lines: [{ sku: sentBack, quantity: shipped }] });
  must(`/v1/orders/${run}/ship`, { id: run });
  return { run, onSale, sentBack };
}

export function buy({ run, onSale }) {
  const id = `${run}-${exec.scenario.iterationInTest}`;
  const reply = answerTo(request('/v1/orders', { id, lines: [{ sku: onSale, quantity: 1 }] }));
  const isSold = succeeded(reply) && reply.json('state') === 'reserved';
  const isRefused = reply.status === 409 && reply.json('code') === 'out_of_stock';
  sold.add(isSold);
  unexpected.add(!isSold && !isRefused);
}

export function sendBack({ run, sentBack }) {
  const id = `${run}-${exec.scenario.iterationInTest}`;
  const sent = request('/v1/returns', { id, order: run, lines: [{ sku: sentBack, quantity: 1 }] });
  for (const first of http.batch(Array(COPIES).fill(sent))) {
    const reply = answerTo(sent, first);
    unexpected.add(!succeeded(reply) || reply.json('state') !== 'restocked');
  }
}

export function teardown({ onSale, sentBack }) {
  oversold.add(Math.max(0, must(`/v1/stock/${onSale}`).reserved - UNITS));
  const onHand = must(`/v1/stock/${sentBack}`).on_hand;
  restocked.add(onHand);
  restockedTwice.add(Math.max(0, onHand - RETURNS));
}
