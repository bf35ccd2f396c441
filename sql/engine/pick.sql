-- The elements at some positions. A subscript reads an array of texts from its start, unless PL/pgSQL has expanded it.
CREATE OR REPLACE FUNCTION argus_private.pick(elements anyarray, positions integer[]) RETURNS anyarray
LANGUAGE plpgsql IMMUTABLE SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  RETURN ARRAY(SELECT elements[at] FROM (SELECT unnest(positions) AS at) AS wanted);
END
$$;
