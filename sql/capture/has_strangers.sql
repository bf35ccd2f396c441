-- Whether a table has gained a partition or child that capture does not know. One that is made,
-- filled through its parent and dropped between two steps would leave no other trace.
-- IMMUTABLE for the same reason as columns_fit: gaining a child counts as altering the parent.
CREATE OR REPLACE FUNCTION argus_private.has_strangers(relation regclass, known regclass[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM argus_private.members(relation) m WHERE m.oid <> relation AND m.oid <> ALL (known::oid[]));
END
$$;
