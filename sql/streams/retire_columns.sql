-- What sources.retired should be once a source has new columns.
-- One that was renamed goes by its new name, and notes what it `was`.
CREATE OR REPLACE FUNCTION argus_private.retire_columns(source argus_private.sources, columns jsonb) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (
  SELECT coalesce(jsonb_agg(c || CASE WHEN a.attname IS NULL THEN '{}'
    ELSE jsonb_build_object('name', a.attname, 'was', coalesce(c -> 'was', c -> 'name')) END), '[]')
  FROM jsonb_array_elements(source.retired || source.columns) AS c
  LEFT JOIN pg_attribute a ON a.attrelid = source.relation AND a.attnum = (source.attnums ->> (c ->> 'name'))::smallint
    AND NOT a.attisdropped
    AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = source.relation AND attname = (c ->> 'name')::name)
  WHERE NOT retire_columns.columns @> jsonb_build_array(c));
