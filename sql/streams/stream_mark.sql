-- A digest of all that a stream's plan rests on: the tables, views and functions that it uses, the rights to them
-- of its owner and of those views' owners, and the definitions that go by the names it calls, which begin with a colon.
CREATE OR REPLACE FUNCTION argus_private.stream_mark(owner regrole, uses text[]) RETURNS text
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  objects constant text[] := ARRAY(SELECT used FROM unnest(uses) AS used WHERE NOT starts_with(used, ':'));
BEGIN
  RETURN encode(sha256(convert_to(concat(
    ARRAY(SELECT argus_private.dependency_mark(reader, used)
          FROM unnest(objects) AS used, argus_private.readers_of(owner::oid, to_jsonb(objects)) AS reader
          ORDER BY used, reader),
    ARRAY(SELECT d.id FROM argus.definitions d WHERE ':' || d.name = ANY (uses) ORDER BY d.id)), 'UTF8')), 'hex');
END
$$;
