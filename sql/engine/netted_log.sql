-- The query that nets some rows of a source's log, which are called `_l`. It gives them with two more columns:
-- `net`, the sum of the weights of all that are alike, and `copy`, which numbers those from 1, heaviest first.
CREATE OR REPLACE FUNCTION argus_private.netted_log(source integer, OUT columns text, OUT query text)
LANGUAGE plpgsql STABLE AS $$
BEGIN
  SELECT string_agg(', ' || attname, '' ORDER BY attnum) INTO columns FROM pg_attribute
  WHERE attrelid = format('argus_private.log_%s', source)::regclass AND attname ~ '^c[1-9]' AND NOT attisdropped;
  query := format(
    'SELECT *, sum(w) OVER alike AS net, row_number() OVER (alike ORDER BY w DESC) AS copy FROM _l
     WINDOW alike AS (PARTITION BY CAST(ROW(0%s) AS text) COLLATE "C")', columns);
END
$$;
