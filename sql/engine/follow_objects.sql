-- Has the profiles that use a changed table, view or function checked again, at once.
-- With `after`, it looks only at the tables that changed after that step, and at the rights of roles other than the
-- installer.
CREATE OR REPLACE FUNCTION argus_private.follow_objects(after bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  written constant text[] := ARRAY(
    SELECT (SELECT s.relation::text FROM argus_private.sources s WHERE s.id = b.source) FROM (
      SELECT DISTINCT source FROM argus_private.batches WHERE step > after) AS b);
  names text[];
BEGIN
  names := ARRAY(
    SELECT d.name FROM argus_private.dependencies d
    WHERE CASE WHEN after IS NULL OR d.name = ANY (written) OR pg_get_userbyid(d.role) <> current_user
      THEN d.mark <> argus_private.dependency_mark(d.role, d.name) END);
  IF names <> '{}' THEN
    UPDATE argus_private.dependencies d SET mark = argus_private.dependency_mark(d.role, d.name)
    WHERE d.name = ANY (names);
    INSERT INTO argus_private.revisions (profile_id, step, cause)
    SELECT id, 0, 'schema' FROM argus.profiles
    WHERE analysis -> 'relations' ?| names OR analysis -> 'functions' ?| names
    UNION
    -- These still run a text that has been edited or deleted, and might use anything.
    SELECT id, 0, 'schema' FROM (SELECT id, version FROM argus_private.runs WHERE state = 'active'
                                 EXCEPT SELECT id, version FROM argus.profiles) AS outdated;
  END IF;
END
$$;
