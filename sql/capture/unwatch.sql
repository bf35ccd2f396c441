-- Undoes argus.watch. While a profile reads the table its capture goes on, and still leaves out the same columns.
CREATE OR REPLACE FUNCTION argus.unwatch(relation regclass) RETURNS void
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  source integer;
BEGIN
  UPDATE argus_private.sources s SET pinned = false WHERE s.relation = unwatch.relation RETURNING id INTO source;
  PERFORM argus_private.release(source);
END
$$;
