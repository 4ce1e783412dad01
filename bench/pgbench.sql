-- An order for pgbench. `skus` is how many SKUs to choose from, or 0 for the hot one.
\set a random(100000000000, 999999999999)
\set b random(100000000000, 999999999999)
\if :skus = 0
  CALL place_order(:a::text || :b::text, :a::text, 'HOT');
\else
  \set number random(1, :skus)
  CALL place_order(:a::text || :b::text, :a::text, 'SKU-' || :number::text);
\endif
