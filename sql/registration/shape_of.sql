-- Equal for definitions, with one owner and context, that differ only in their numbers and so reach the same objects.
-- A definition shows every literal's type. A name whose digits could pass for a number is in quotes, and where there
-- are any of those, the numbers count too.
CREATE OR REPLACE FUNCTION argus_private.shape_of(who regrole, context jsonb, definition text) RETURNS bytea
LANGUAGE sql STABLE
RETURN sha256(convert_to(
  who::oid::text || context::text || CASE
    WHEN strpos(definition, '"') > 0 THEN definition
    ELSE regexp_replace(definition COLLATE "C", $re$\m[0-9]+$re$, '0', 'g') END,
  getdatabaseencoding()));
