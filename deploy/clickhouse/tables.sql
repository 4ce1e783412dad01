-- The sink makes these where they are missing. Rows may arrive twice, so read them with FINAL.

-- An order as its latest event left it.
CREATE TABLE IF NOT EXISTS holdfast_orders (
  id String,
  event UInt64,
  created_at DateTime('UTC'),
  changed_at DateTime('UTC'),
  state String,
  paid UInt8,
  customer String,
  region String,
  lines Nested (
    sku String,
    sale String,
    quantity Decimal(18, 4),
    shipped Decimal(18, 4),
    cancelled Decimal(18, 4)
  )
) ENGINE = ReplacingMergeTree(event)
PARTITION BY toYYYYMM(created_at)
ORDER BY (created_at, id);

-- One change to one SKU in one warehouse, and the figures that it left.
CREATE TABLE IF NOT EXISTS holdfast_movements (
  id UInt64,
  at DateTime('UTC'),
  occurred_at DateTime('UTC'),
  sku String,
  warehouse String,
  kind String,
  reason String,
  reference String,
  actor String,
  on_hand_change Decimal(18, 4),
  reserved_change Decimal(18, 4),
  committed_change Decimal(18, 4),
  damaged_change Decimal(18, 4),
  already_counted Decimal(18, 4),
  on_hand Decimal(18, 4),
  reserved Decimal(18, 4),
  committed Decimal(18, 4),
  damaged Decimal(18, 4)
) ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(at)
ORDER BY (at, id);
