-- The type in which a log keeps values of a column's type. It is always built in: a log column of
-- a user's type would block DROP TYPE and ALTER TYPE.
CREATE OR REPLACE FUNCTION argus_private.stored_type(type_id oid) RETURNS oid
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT CASE WHEN t.typtype = 'd' THEN argus_private.stored_type(t.typbasetype)
                WHEN t.oid < 10000 AND 'c' NOT IN (t.typtype, coalesce(element.typtype, 'b')) THEN t.oid
                ELSE 'text'::regtype::oid END
    FROM pg_type t LEFT JOIN pg_type element ON element.oid = t.typelem
    WHERE t.oid = type_id);
END
$$;
