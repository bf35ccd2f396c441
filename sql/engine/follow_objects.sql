-- Has the profiles that use a changed table, view or function checked again.
CREATE OR REPLACE FUNCTION argus_private.follow_objects() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  names text[];
BEGIN
  WITH changed AS (
    UPDATE argus_private.dependencies d SET mark = argus_private.dependency_mark(d.role, d.name)
    WHERE d.mark <> argus_private.dependency_mark(d.role, d.name) RETURNING d.name)
  SELECT array_agg(name) INTO names FROM changed;
  PERFORM argus_private.recheck(ARRAY(SELECT id FROM argus.profiles WHERE analysis -> 'relations' ?| names OR analysis -> 'functions' ?| names));
END
$$;
