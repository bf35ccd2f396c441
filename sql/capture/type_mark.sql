-- What a user's type is made of. Renaming an enum's label, or altering a composite type, changes
-- stored values with no write to their table.
CREATE OR REPLACE FUNCTION argus_private.type_mark(type_id oid) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF type_id < 16384 THEN
    RETURN type_id;
  END IF;
  RETURN (
    SELECT concat_ws(' ', t.typnamespace, t.typname,
      argus_private.type_mark(t.typbasetype), argus_private.type_mark(t.typelem),
      ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
      ARRAY(SELECT attname || ' ' || argus_private.type_mark(atttypid) FROM pg_attribute
            WHERE attrelid = t.typrelid AND attnum > 0 ORDER BY attnum))
    FROM pg_type t WHERE t.oid = type_id);
END
$$;
