-- What PostgreSQL does for one order. Statements are parted by blank lines.
CREATE TABLE stock (sku text COLLATE "C" PRIMARY KEY, available bigint NOT NULL)
  WITH (fillfactor = 70);

CREATE TABLE orders (
  id text COLLATE "C" PRIMARY KEY, customer text NOT NULL, sku text NOT NULL,
  quantity bigint NOT NULL, state text NOT NULL, expires_at timestamptz NOT NULL);

CREATE TABLE movements (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, sku text NOT NULL, order_id text NOT NULL,
  delta bigint NOT NULL, occurred_at timestamptz NOT NULL);

CREATE PROCEDURE place_order(new_id text, buyer text, wanted_sku text) LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO orders VALUES (new_id, buyer, wanted_sku, 1, 'reserved', now() + interval '900 s');
  INSERT INTO movements VALUES (DEFAULT, wanted_sku, new_id, -1, now());
  -- Last, so that the row is locked for as short a time as can be.
  UPDATE stock SET available = available - 1 WHERE sku = wanted_sku AND available >= 1;
  IF NOT FOUND THEN RAISE 'out of stock'; END IF;
END $$;
