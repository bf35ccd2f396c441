-- Queues a change that has the profiles recomputed on every source whose writes may not all be captured.
CREATE OR REPLACE FUNCTION argus_private.reconcile() RETURNS void
LANGUAGE sql AS $$
  INSERT INTO argus_private.changes (id, xid, at, source, rows, kind)
  SELECT nextval('argus_private.change_id'), pg_current_xact_id(), clock_timestamp(), id, 0, 'c'
  FROM argus_private.sources WHERE NOT complete;
$$;
