-- The name of an owner's gateway, or NULL if it has none that is just as it was made.
-- The owner has no right on the gateway's schema, and so cannot name it; but it can still give it
-- away with REASSIGN OWNED, and pg_read_all_data opens every schema. So this is asked before each use.
CREATE OR REPLACE FUNCTION argus_private.gateway_of(who regrole) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT n.nspname || '.argus_gateway'
    FROM argus_private.gateways g
    JOIN pg_namespace n ON n.nspname = ('argus_owner_' || g.id)::name
    JOIN pg_proc p ON p.proname = 'argus_gateway' AND p.proargtypes = '19 25 25 25' AND p.pronamespace = n.oid
    WHERE g.owner = who AND p.proowner = who AND p.prosecdef AND p.provolatile = 'v'
      AND replace(array_to_string(p.proconfig, ';'), '"', '') = 'search_path=pg_catalog, pg_temp'
      AND p.prosrc = argus_private.gateway_body()
      AND has_function_privilege(p.oid, 'EXECUTE'));
END
$$;
