-- At commit, starts the profiles that the transaction touched, all at once.
-- The first call merges the statements' notes into one, whose own call goes to the back of the queue:
-- so the user's deferred constraints are checked before we lock any table, and cannot get in the way.
CREATE OR REPLACE FUNCTION argus_private.commit_edits() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NEW.merged THEN
    DELETE FROM argus_private.uncommitted_edits WHERE id = NEW.id;
    PERFORM argus_private.start_profiles(NEW.touched, NEW.redefined);
  ELSE
    PERFORM argus_private.merge_notes(NEW.id);
  END IF;
  RETURN NULL;
END
$$;

DROP TRIGGER IF EXISTS commit_edits ON argus_private.uncommitted_edits;
CREATE CONSTRAINT TRIGGER commit_edits AFTER INSERT ON argus_private.uncommitted_edits
DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION argus_private.commit_edits();
ALTER TABLE argus_private.uncommitted_edits ENABLE ALWAYS TRIGGER commit_edits;
