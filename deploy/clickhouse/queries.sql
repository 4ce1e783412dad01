-- Each counts a row once, however often it was delivered. Kits count as their components.

-- Sales per minute: units paid for, less those cancelled after payment.
SELECT toStartOfMinute(at) AS minute, sku, sum(committed_change) AS units
FROM holdfast_movements FINAL
WHERE kind IN ('confirm', 'amend', 'cancel') AND committed_change != 0 AND reason != 'loaded'
GROUP BY minute, sku
ORDER BY minute, sku;

-- Sell-through: of the units that came in, net of losses, the share that is sold and not returned.
SELECT sku, sold, received,
  if(received = 0, 0, toFloat64(sold) / toFloat64(received)) AS sell_through
FROM (
  SELECT sku,
    sumIf(committed_change, kind IN ('confirm', 'amend', 'cancel'))
      - sumIf(on_hand_change + damaged_change + already_counted, kind = 'return') AS sold,
    sum(on_hand_change + damaged_change - committed_change) + sold AS received
  FROM holdfast_movements FINAL
  GROUP BY sku
)
ORDER BY sku;

-- Return rate: units returned, sellable or damaged, over units shipped.
SELECT sku, returned, shipped, returned / shipped AS return_rate
FROM (
  SELECT sku,
    toFloat64(sumIf(on_hand_change + damaged_change + already_counted, kind = 'return')) AS returned,
    -toFloat64(sumIf(committed_change, kind = 'ship')) AS shipped
  FROM holdfast_movements FINAL
  GROUP BY sku
)
WHERE shipped > 0
ORDER BY sku;
