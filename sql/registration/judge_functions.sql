-- Refuses a volatile function. Otherwise says why, if at all, the functions make the profile opaque,
-- whether their results can change with no captured write, and whether any reads the clock. Only a superuser can
-- create a function in C, so those count as PostgreSQL's own code.
CREATE OR REPLACE FUNCTION argus_private.judge_functions(
  ids oid[], trusted boolean, OUT opaque text, OUT blind boolean, OUT clock boolean, OUT names text[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
  f record;
BEGIN
  blind := false;
  clock := false;
  names := '{}';
  IF 16384 <= ANY (ids) THEN
    IF EXISTS (SELECT FROM unnest(ids) AS id WHERE id >= 16384 AND NOT EXISTS (SELECT FROM pg_proc WHERE oid = id)) THEN
      RAISE serialization_failure USING
        MESSAGE = 'a function is newer than this transaction''s snapshot', HINT = 'Try again in a new transaction.';
    END IF;
  END IF;

  FOR f IN
    SELECT p.oid, p.oid::regprocedure::text AS name, p.proname, p.provolatile, p.pronamespace, p.pronargs, p.prolang
    FROM pg_proc p WHERE p.oid = ANY (ids) AND (p.oid >= 16384 OR p.provolatile <> 'i' OR p.proacl IS NOT NULL)
    ORDER BY p.oid
  LOOP
    IF f.provolatile = 'v' THEN
      RAISE invalid_object_definition USING
        MESSAGE = format('the query calls %s, which is volatile: its result could change with no change to the data',
                         f.name),
        HINT = CASE WHEN f.oid < 16384 THEN 'Leave it out. For the time, use now().'
                    ELSE 'If it only reads, declare it STABLE or IMMUTABLE with ALTER FUNCTION.' END;
    ELSIF f.pronamespace = pg_my_temp_schema() THEN
      RAISE invalid_object_definition USING
        MESSAGE = format('the query calls %I, which is temporary: the engine cannot see it', f.proname),
        HINT = 'Create it in a permanent schema.';
    END IF;

    IF f.oid >= 16384 THEN
      names := names || f.name;
    ELSIF f.proname IN ('now', 'transaction_timestamp', 'statement_timestamp')
      OR (f.proname = 'age' AND f.pronargs = 1) THEN
      clock := true;
    END IF;

    IF f.provolatile = 's'
      AND (f.oid >= 16384 OR f.name = 'age(xid)' OR NOT argus_private.is_ordinary_stable(f.proname)) THEN
      opaque := CASE WHEN blind THEN opaque
                     ELSE format('function %s may depend on more than its arguments', f.name) END;
      blind := true;
    ELSIF NOT trusted AND f.oid >= 16384
      AND (SELECT lanname NOT IN ('c', 'internal') FROM pg_language WHERE oid = f.prolang) THEN
      opaque := coalesce(opaque, format('function %s must run with the owner''s rights', f.name));
    ELSIF NOT (has_function_privilege(f.oid, 'EXECUTE') AND has_schema_privilege(f.pronamespace, 'USAGE')) THEN
      opaque := coalesce(opaque, format('Argus may not call %s', f.name));
    END IF;
  END LOOP;
END
$$;
