-- The tables in an analysis that can still be captured.
CREATE OR REPLACE FUNCTION argus_private.tables_of(names jsonb) RETURNS regclass[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT c.oid::regclass FROM jsonb_array_elements_text(names) AS name JOIN pg_class c ON c.oid = to_regclass(name)
    WHERE argus_private.is_capturable(c));
END
$$;
