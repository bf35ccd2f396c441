-- Makes a role an analyst, a reader, both or neither; NULL leaves that side as it is.
-- The two share most of their grants, so revoking one must not undo the other.
CREATE OR REPLACE FUNCTION argus_private.set_access(who regrole, analyst boolean, reader boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  visible constant text := concat_ws(', ', 'argus.profiles, argus.alerts, argus.alert_events', to_regclass('argus.profile_status'));
  health constant regclass := to_regclass('argus.health');
  readers_functions constant text := 'argus_private.mark_of_a_reader(), argus_private.engine_health()';
BEGIN
  IF who = (SELECT nspowner FROM pg_namespace WHERE nspname = 'argus_private') THEN
    RETURN;
  END IF;
  analyst := coalesce(analyst, EXISTS (
    SELECT FROM pg_class, aclexplode(relacl)
    WHERE oid = 'argus.profiles'::regclass AND grantee = who AND privilege_type = 'INSERT'));
  reader := coalesce(reader, EXISTS (
    SELECT FROM pg_proc, aclexplode(proacl)
    WHERE oid = 'argus_private.mark_of_a_reader()'::regprocedure AND grantee = who));

  EXECUTE format('REVOKE ALL ON SCHEMA argus FROM %s', who);
  EXECUTE format('REVOKE ALL ON %s FROM %s', concat_ws(', ', visible, health), who);
  EXECUTE format('REVOKE ALL ON FUNCTION %s FROM %s', readers_functions, who);

  IF analyst OR reader THEN
    EXECUTE format('GRANT USAGE ON SCHEMA argus TO %s', who);
    EXECUTE format('GRANT SELECT ON %s TO %s', concat_ws(', ', visible, CASE WHEN reader THEN health END), who);
  END IF;
  IF reader THEN
    EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO %s', readers_functions, who);
  END IF;
  IF analyst THEN
    EXECUTE format('GRANT INSERT, UPDATE, DELETE ON argus.profiles TO %s', who);
  ELSIF NOT EXISTS (SELECT FROM argus.profiles WHERE owner = who) THEN
    -- The role owns its gateway, which would stand in the way of DROP ROLE.
    PERFORM argus_private.drop_gateway(who);
  END IF;
END
$$;
