-- Starts or repairs capture on a table and returns its source. If capture is already right, it writes nothing.
CREATE OR REPLACE FUNCTION argus_private.capture(relation regclass) RETURNS integer
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM argus_private.capture_all(ARRAY[relation]);
  RETURN (SELECT id FROM argus_private.sources s WHERE s.relation = capture.relation);
END
$$;
