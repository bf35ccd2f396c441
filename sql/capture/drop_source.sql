-- Makes one attempt to release a source. Registration holds the source's row until it commits, so once we have that
-- row, a new snapshot shows every profile that counts on it.
CREATE OR REPLACE FUNCTION argus_private.drop_source(source_id integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  watched argus_private.sources;
  callee regprocedure;
BEGIN
  SELECT * INTO watched FROM argus_private.sources WHERE id = source_id FOR UPDATE;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  IF argus_private.is_wanted(watched) THEN
    RETURN;
  END IF;

  FOR callee IN SELECT * FROM argus_private.capture_functions(source_id) LOOP
    EXECUTE format('DROP FUNCTION %s CASCADE', callee);
  END LOOP;
  EXECUTE format('DROP TABLE argus_private.log_%1$s; DROP SEQUENCE argus_private.overflow_%1$s', source_id);
  DELETE FROM argus_private.changes WHERE source = source_id;
  DELETE FROM argus_private.crash_witnesses WHERE source = source_id;
  DELETE FROM argus_private.sources WHERE id = source_id;
END
$$;
