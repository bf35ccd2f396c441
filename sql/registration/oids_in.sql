-- A JSON array of numbers as object ids. NULL gives none.
CREATE OR REPLACE FUNCTION argus_private.oids_in(list jsonb) RETURNS oid[]
LANGUAGE sql STABLE
RETURN translate(coalesce(list::text, '[]'), '[]', '{}')::oid[];
