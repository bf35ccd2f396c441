-- Creates the gateway with the user's rights, so that the user owns it. Only the installer may run it,
-- whatever the user's default privileges say.
CREATE OR REPLACE FUNCTION argus_private.create_gateway() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  gateway constant text := format('%I.argus_gateway', NEW.analysis ->> 'home');
BEGIN
  EXECUTE format(
    'CREATE FUNCTION %s(who name, path text, action text, statement text) RETURNS TABLE (result jsonb) '
    'LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS %L', gateway, NEW.analysis ->> 'body');
  EXECUTE format('REVOKE ALL ON FUNCTION %s FROM %s', gateway, array_to_string('PUBLIC'::text || ARRAY(
    SELECT grantee::regrole::text FROM pg_proc, aclexplode(proacl)
    WHERE oid = gateway::regproc AND grantee <> 0), ', '));
  EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO %I', gateway, NEW.analysis ->> 'installer');
  RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER step_3_create_gateway BEFORE INSERT OR UPDATE ON argus.profiles
FOR EACH ROW WHEN (NEW.analysis ? 'home') EXECUTE FUNCTION argus_private.create_gateway();
ALTER TABLE argus.profiles ENABLE ALWAYS TRIGGER step_3_create_gateway;
