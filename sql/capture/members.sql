-- A table and all its partitions or children. Reads the catalog only, and so takes no lock on them.
-- Temporary children are left out: no other session can read them.
CREATE OR REPLACE FUNCTION argus_private.members(relation regclass) RETURNS SETOF pg_class
LANGUAGE plpgsql STABLE ROWS 1 AS $$
DECLARE
  member pg_class;
BEGIN
  SELECT * INTO member FROM pg_class WHERE oid = relation AND relpersistence <> 't';
  IF FOUND THEN
    RETURN NEXT member;
  END IF;
  IF member.relhassubclass THEN
    RETURN QUERY SELECT DISTINCT ON (m.oid) m.* FROM pg_inherits i, argus_private.members(i.inhrelid) m
      WHERE i.inhparent = relation;
  END IF;
END
$$;
