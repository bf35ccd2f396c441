-- FETCH, as something that a query can read from.
CREATE OR REPLACE FUNCTION argus_private.next_rows(cursor_name text, how_many integer) RETURNS SETOF record
LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY EXECUTE format('FETCH %s FROM %I', how_many, cursor_name);
END
$$;
