-- Whether a value is a JSON object of strings whose names and texts match two regular expressions, in either case.
CREATE OR REPLACE FUNCTION argus_private.is_text_map(map jsonb, names text, texts text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN CASE jsonb_typeof(map)
  WHEN 'object' THEN NOT EXISTS (SELECT FROM jsonb_each(map) WHERE key COLLATE "C" !~* names
                                   OR jsonb_typeof(value) <> 'string' OR (value #>> '{}') COLLATE "C" !~* texts)
  ELSE false END;
