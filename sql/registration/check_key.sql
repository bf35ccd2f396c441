CREATE OR REPLACE FUNCTION argus_private.check_key(key text[], columns text[]) RETURNS void
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  remedy constant text :=
    format('List some of its output columns (%s), or leave "key" NULL.', array_to_string(columns, ', '));
  name text;
BEGIN
  IF array_ndims(key) IS DISTINCT FROM 1 THEN
    RAISE invalid_parameter_value USING MESSAGE = '"key" must be a list of at least one column', HINT = remedy;
  END IF;
  FOREACH name IN ARRAY key LOOP
    IF name IS NULL OR name <> ALL (columns) THEN
      RAISE undefined_column USING
        MESSAGE = format('"key" names %L, which is not an output column of the query', name), HINT = remedy;
    ELSIF cardinality(array_positions(key, name)) > 1 THEN
      RAISE duplicate_column USING MESSAGE = format('"key" names %L twice', name), HINT = remedy;
    END IF;
  END LOOP;
END
$$;
