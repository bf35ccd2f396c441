-- A verdict lasts for one statement, since the next may come after a change to what its query reaches.
-- The table's statistics always say that it is empty, so the planner is forced to use the index.
CREATE OR REPLACE FUNCTION argus_private.forget_verdicts() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
BEGIN
  DELETE FROM argus_private.verdicts WHERE xid = pg_current_xact_id_if_assigned();
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER forget_verdicts AFTER INSERT OR UPDATE ON argus.profiles
EXECUTE FUNCTION argus_private.forget_verdicts();
ALTER TABLE argus.profiles ENABLE ALWAYS TRIGGER forget_verdicts;
