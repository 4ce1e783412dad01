<?php
// Holds stock, takes a payment and confirms it. Running it again with the same order is safe.
//
//   php checkout.php ORDER SKU QUANTITY

declare(strict_types=1);

const ATTEMPTS = 8;

/** Returns the order's state, a refusal's code, or "unknown" if it must be run again. */
function checkout(string $order, string $sku, int $quantity): string
{
    $outcome = post('/v1/orders', ['id' => $order, 'lines' => [['sku' => $sku, 'quantity' => $quantity]]]);
    // A repeat answers 200 with the order as it is now, which may be paid, expired or cancelled.
    if ($outcome !== 'reserved') {
        return $outcome;
    }

    $payment = charge($order);
    // On refund_due, the payment is listed at /v1/refunds until it is given back.
    return post('/v1/orders/' . rawurlencode($order) . '/confirm', ['payment' => $payment]);
}

/** Call your payment provider here, with the order's id as the idempotency key. */
function charge(string $order): string
{
    return "pay-$order";
}

/** Sends the same body, and so the same id, until there is an answer. */
function post(string $path, array $body): string
{
    $retryAfter = 0;
    $request = curl_init((getenv('HOLDFAST_URL') ?: 'http://127.0.0.1:7400') . $path);
    curl_setopt_array($request, [
        CURLOPT_HTTPHEADER => ['Authorization: Bearer ' . getenv('HOLDFAST_KEY'), 'Content-Type: application/json'],
        CURLOPT_POSTFIELDS => json_encode($body, JSON_THROW_ON_ERROR),
        CURLOPT_RETURNTRANSFER => true,
        CURLOPT_TIMEOUT => (int) (getenv('TIMEOUT_SECONDS') ?: 10),
        CURLOPT_HEADERFUNCTION => function ($request, string $header) use (&$retryAfter): int {
            if (preg_match('/^Retry-After:\s*(\d{1,9})\s*$/i', $header, $found)) {
                $retryAfter = (int) $found[1];
            }
            return strlen($header);
        },
    ]);
    for ($attempt = 1; ; $attempt++) {
        $retryAfter = 0;
        $reply = curl_exec($request);
        $status = curl_getinfo($request, CURLINFO_RESPONSE_CODE);
        if ($reply === false) {
            error_log("$path: " . curl_error($request)); // The request may have taken effect all the same.
        } elseif ($status !== 429 && $status < 500) {
            return json_decode($reply, true)[$status < 300 ? 'state' : 'code'] ?? 'unknown';
        }
        if ($attempt === ATTEMPTS) {
            return 'unknown';
        }
        sleep($retryAfter);
        usleep(random_int(25_000, 50_000) << $attempt);
    }
}

if ($argc !== 4 || !preg_match('/^\d{1,9}$/', $argv[3]) || !getenv('HOLDFAST_KEY')) {
    fwrite(STDERR, "Usage: HOLDFAST_KEY=... php checkout.php ORDER SKU QUANTITY\n");
    exit(2);
}
$outcome = checkout($argv[1], $argv[2], (int) $argv[3]);
echo "$argv[1]: $outcome\n";
exit(in_array($outcome, ['confirmed', 'shipped'], true) ? 0 : 1);
