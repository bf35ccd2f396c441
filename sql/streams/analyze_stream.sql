-- Checks what can be checked without the engine, and returns what goes in streams.analysis:
--   context  the settings that the query was written under
--   leads    its leading table, which may be the output of a stream that has yet to start
--   model    the model instance whose tasks it calls, if any
CREATE OR REPLACE FUNCTION argus_private.analyze_stream(stream argus.streams, schemas jsonb) RETURNS jsonb
LANGUAGE plpgsql SET quote_all_identifiers = off SET standard_conforming_strings = on AS $$
DECLARE
  max_bytes constant integer := 1024 * 1024;
  context constant jsonb := argus_private.present_context(schemas);
  words text[];
  parts text[];
  relation pg_class;
  leads text;
BEGIN
  IF octet_length(stream.query) > max_bytes THEN
    RAISE program_limit_exceeded USING
      MESSAGE = format('the query has %s bytes, and the limit is %s', octet_length(stream.query), max_bytes),
      HINT = 'Put long lists of values in a table, and join to it.';
  END IF;
  words := argus_private.tokens_of(stream.query);
  parts := argus_private.leading_name(words);
  SELECT c.* INTO relation
  FROM jsonb_array_elements_text(CASE cardinality(parts)
                                 WHEN 2 THEN to_jsonb(parts[:1]) ELSE schemas END) WITH ORDINALITY AS path (name, n)
  JOIN pg_namespace s ON s.nspname = path.name::name
  JOIN pg_class c ON c.relnamespace = s.oid AND c.relname = parts[cardinality(parts)]::name
  ORDER BY path.n LIMIT 1;

  IF FOUND THEN
    leads := relation.oid::regclass;
    IF relation.relkind NOT IN ('r', 'p') OR relation.relpersistence = 't' THEN
      RAISE wrong_object_type USING
        MESSAGE = format('%s is not a permanent table, so no rows are inserted into it', leads),
        HINT = 'Put the table whose new rows the stream takes first in its FROM. Views can be joined to it.';
    ELSIF NOT (has_any_column_privilege(stream.owner::oid, relation.oid, 'SELECT')
               AND has_schema_privilege(stream.owner::oid, relation.relnamespace, 'USAGE')) THEN
      RAISE insufficient_privilege USING
        MESSAGE = format('permission denied for table %s', leads),
        HINT = format('A stream runs with the rights of its owner, %s. Grant that role the right.', stream.owner);
    END IF;
  ELSIF parts[:1] = '{argus_streams}' AND cardinality(parts) = 2 THEN
    leads := format('argus_streams.%I', parts[2]);
  ELSE
    RAISE undefined_table USING MESSAGE = format('relation "%s" does not exist', array_to_string(parts, '.')),
      HINT = 'Create the table first, or correct its name.';
  END IF;

  RETURN jsonb_build_object(
    -- Values pass through the engine as text, and only this style reads back exactly.
    'context', context || jsonb_build_object('DateStyle', 'ISO,' || split_part(context ->> 'DateStyle', ',', 2)),
    'leads', leads,
    'model', (SELECT min(d.id) FROM argus.definitions d, generate_subscripts(words, 1) AS i
              WHERE d.kind = 'model instance' AND d.owner = stream.owner
                AND words[i] IN (d.name, '"' || replace(d.name, '"', '""') || '"') AND words[i + 1] = '.'
                AND words[i + 3] = '('));
END
$$;
