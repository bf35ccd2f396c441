-- Queues a change that has every profile on a source recomputed.
CREATE OR REPLACE FUNCTION argus_private.note_drift(source_id integer) RETURNS void
LANGUAGE sql AS $$
  INSERT INTO argus_private.changes (id, xid, at, source, rows, kind)
  VALUES (nextval('argus_private.change_id'), pg_current_xact_id(), clock_timestamp(), source_id, 0, 'd');
$$;
