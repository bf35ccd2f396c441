-- Has the engine analyse some profiles again, recompute their results, and mend their alerts.
CREATE OR REPLACE FUNCTION argus_private.recheck(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO argus_private.edits (profile_id, xid, last_change, at) SELECT id, pg_current_xact_id(), 0, now() FROM unnest(ids) AS id;
  PERFORM argus_private.wake();
END
$$;
