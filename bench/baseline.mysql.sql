-- What MySQL and MariaDB do for one order. Statements are parted by blank lines.
CREATE TABLE stock (sku varbinary(64) PRIMARY KEY, available bigint NOT NULL);

CREATE TABLE orders (
  id varbinary(64) PRIMARY KEY, customer varbinary(64) NOT NULL, sku varbinary(64) NOT NULL,
  quantity bigint NOT NULL, state varbinary(16) NOT NULL, expires_at datetime(3) NOT NULL);

CREATE TABLE movements (
  id bigint AUTO_INCREMENT PRIMARY KEY, sku varbinary(64) NOT NULL, order_id varbinary(64) NOT NULL,
  delta bigint NOT NULL, occurred_at datetime(3) NOT NULL);

CREATE PROCEDURE place_order(new_id varbinary(64), buyer varbinary(64), wanted_sku varbinary(64))
BEGIN
  START TRANSACTION;
  INSERT INTO orders VALUES (new_id, buyer, wanted_sku, 1, 'reserved', now(3) + INTERVAL 900 SECOND);
  INSERT INTO movements VALUES (NULL, wanted_sku, new_id, -1, now(3));
  -- Last, so that the row is locked for as short a time as can be.
  UPDATE stock SET available = available - 1 WHERE sku = wanted_sku AND available >= 1;
  IF row_count() = 0 THEN
    ROLLBACK;
    SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'out of stock';
  END IF;
  COMMIT;
END;
