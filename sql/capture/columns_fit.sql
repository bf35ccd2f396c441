-- Whether a table still has these columns, of these types.
--
-- It is marked IMMUTABLE on purpose: called with a regclass constant, it runs when the trigger's plan is
-- made, and again only after that table is altered. It asks the parser rather than pg_attribute,
-- where a writer's old snapshot would show columns that have since gone.
CREATE OR REPLACE FUNCTION argus_private.columns_fit(relation regclass, names text[], types oid[]) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  present oid[];
BEGIN
  EXECUTE format('SELECT ARRAY[%s]::oid[]', array_to_string(ARRAY(
    SELECT format('pg_typeof((NULL::%s).%I)', relation, name) FROM unnest(names) AS name), ', ')) INTO present;
  RETURN present = types;
EXCEPTION WHEN OTHERS THEN
  RETURN false;
END
$$;
