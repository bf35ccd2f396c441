-- The objects that some profiles use, each with the roles whose rights on it matter: the profile's owner, and its
-- views' owners.
CREATE OR REPLACE FUNCTION argus_private.dependencies_of(ids bigint[]) RETURNS TABLE (role oid, name text)
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN QUERY
  WITH uses AS (
    SELECT DISTINCT p.owner::oid, (p.analysis -> 'relations') || (p.analysis -> 'functions') AS names
    FROM argus.profiles p WHERE ids IS NULL OR p.id = ANY (ids))
  SELECT DISTINCT roles.role, used
  FROM uses, jsonb_array_elements_text(names) AS used, argus_private.readers_of(owner, names) AS roles (role);
END
$$;
