-- Has the engine analyse some profiles again, recompute their results, and mend their alerts.
-- Each counts as a repair with that cause.
CREATE OR REPLACE FUNCTION argus_private.recheck(ids bigint[], why text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO argus_private.edits (profile_id, xid, last_change, at, cause)
  SELECT id, pg_current_xact_id(), 0, now(), why FROM unnest(ids) AS id;
  PERFORM argus_private.wake();
END
$$;
