-- Whether a STABLE built-in depends on nothing but its arguments, the clock, the settings for time
-- and locale, and the definitions of types. Whatever is not listed, as in a later PostgreSQL, is not.
CREATE OR REPLACE FUNCTION argus_private.is_ordinary_stable(function_name name) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN function_name ~ '^(date|time|timetz|timestamp|timestamptz|interval|json|jsonb|enum|cash)(_|$)'
    OR function_name = ANY ('{
      age, extract, generate_series, in_range, make_timestamptz, now, overlaps, statement_timestamp, timezone,
      transaction_timestamp,
      to_char, to_date, to_number, to_timestamp, money, numeric,
      anytextcat, array_to_string, concat, concat_ws, convert, convert_from, convert_to, format, length, quote_literal,
      quote_nullable, textanycat,
      array_to_json, row_to_json, to_json, to_jsonb, xml, xml_is_well_formed, pg_typeof,
      phraseto_tsquery, plainto_tsquery, to_tsquery, to_tsvector, ts_headline, ts_match_tq, ts_match_tt,
      websearch_to_tsquery}'::name[]);
