-- A source's triggers, on whatever tables they now are.
CREATE OR REPLACE FUNCTION argus_private.capture_triggers(source integer)
RETURNS TABLE (member regclass, name text, enabled "char", calls regprocedure, written xid)
LANGUAGE plpgsql STABLE ROWS 5 AS $$
BEGIN
  RETURN QUERY SELECT t.tgrelid::regclass, t.tgname::text, t.tgenabled, f, t.xmin
  FROM argus_private.capture_functions(source) AS f
  JOIN pg_depend d ON d.refclassid = 'pg_proc'::regclass AND d.refobjid = f AND d.classid = 'pg_trigger'::regclass
  JOIN pg_trigger t ON t.oid = d.objid;
END
$$;
