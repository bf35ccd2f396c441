-- The settings that give a query's text its meaning on this connection.
CREATE OR REPLACE FUNCTION argus_private.present_context(schemas jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET quote_all_identifiers = off AS $$
BEGIN
  RETURN jsonb_build_object(
    'search_path', array_to_string(ARRAY(
      SELECT quote_ident(name) FROM jsonb_array_elements_text(schemas) AS name
      WHERE NOT starts_with(name, 'pg_temp_')), ', '),
    'TimeZone', current_setting('TimeZone'),
    'DateStyle', current_setting('DateStyle'),
    'IntervalStyle', current_setting('IntervalStyle'));
END
$$;
