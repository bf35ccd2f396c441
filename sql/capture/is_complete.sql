-- Whether the installer, as the current role, can capture every write to a table, in replica mode too.
CREATE OR REPLACE FUNCTION argus_private.is_complete(relation regclass) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT bool_and(argus_private.takes_triggers(m) AND pg_has_role(m.relowner, 'USAGE'))
          FROM argus_private.members(relation) m);
END
$$;
