-- Whether the installer, as the current role, may make this table a source.
CREATE OR REPLACE FUNCTION argus_private.is_capturable(relation pg_class) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN argus_private.takes_triggers(relation) AND relation.relpersistence <> 't'
    AND has_table_privilege(relation.oid, 'SELECT')
     AND relation.relnamespace <> 'argus_private'::regnamespace AND relation.oid <> 'argus.profiles'::regclass;
END
$$;
