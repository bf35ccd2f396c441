-- The objects that some profiles use, each with the roles whose rights on it matter: the profile's owner, and its views' owners.
CREATE OR REPLACE FUNCTION argus_private.dependencies_of(ids bigint[]) RETURNS TABLE (role oid, name text)
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN QUERY
  WITH uses AS (
    SELECT DISTINCT p.owner::oid, (p.analysis -> 'relations') || (p.analysis -> 'functions') AS names FROM argus.profiles p WHERE ids IS NULL OR p.id = ANY (ids))
  SELECT DISTINCT roles.role, used
  FROM uses, jsonb_array_elements_text(names) AS used,
    LATERAL (SELECT owner UNION SELECT c.relowner
             FROM jsonb_array_elements_text(names) AS other, parse_ident(other, false) AS parts, pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
             WHERE c.relname = parts[2]::name AND n.nspname = parts[1]::name AND c.relkind = 'v') AS roles (role);
END
$$;
