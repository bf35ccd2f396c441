-- Takes on a profile's settings until the enclosing block is rolled back, and returns the search path
-- to give its gateway, on which no temporary table can hide a real one.
CREATE OR REPLACE FUNCTION argus_private.enter_context(context jsonb) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('TimeZone', context ->> 'TimeZone', true), set_config('DateStyle', context ->> 'DateStyle', true),
          set_config('IntervalStyle', context ->> 'IntervalStyle', true),
          set_config('standard_conforming_strings', 'on', true),
          set_config('extra_float_digits', '3', true), set_config('row_security', 'on', true);
  RETURN concat_ws(', ', nullif(context ->> 'search_path', ''), 'pg_temp');
END
$$;
