-- A source's trigger functions, which are named capture_<source>_<oid of the physical table>.
CREATE OR REPLACE FUNCTION argus_private.capture_functions(source integer) RETURNS SETOF regprocedure
LANGUAGE plpgsql STABLE ROWS 1 AS $$
BEGIN
  -- A range of names, unlike a pattern in a variable, can use the catalog's index.
  RETURN QUERY SELECT oid::regprocedure FROM pg_proc
  WHERE proname > format('capture_%s_', source)::name AND proname < format('capture_%s_a', source)::name
    AND pronamespace = 'argus_private'::regnamespace;
END
$$;
