-- Records that a source changed in a way that its log does not show.
CREATE OR REPLACE FUNCTION argus_private.log_gap(source integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  change_id constant bigint := nextval('argus_private.change_id');
BEGIN
  INSERT INTO argus_private.changes (id, xid, at, source, rows, kind)
  VALUES (change_id, pg_current_xact_id(), clock_timestamp(), log_gap.source, 0, 'g');
  -- Gaps add nothing to the log, so it is their headers that must stay within the limit.
  IF hashint8(change_id) & 127 = 0 THEN
    PERFORM argus_private.limit_backlog(source, 'argus_private.changes');
  END IF;
  PERFORM argus_private.wake();
END
$$;
