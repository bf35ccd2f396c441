-- Whether a profile's result can depend on the alerts of the profile of a given name.
--
-- The planner decides. The query is given alert tables in which `profile` is that name, as a constant;
-- if its conditions rule the name out, the plan no longer scans them. Views are spelt out as CTEs so
-- that the same holds inside them. The stand-ins are functions, since a scan under row security is never dropped.
-- If the rewritten query cannot be planned, the name is looked for.
CREATE OR REPLACE FUNCTION argus_private.reads_alerts_of(reader argus.profiles, candidate text) RETURNS boolean
LANGUAGE plpgsql SET quote_all_identifiers = off SET standard_conforming_strings = on AS $$
DECLARE
  query text := reader.analysis ->> 'definition';
  stand_ins text[] := '{}';
  relation record;
  relations constant regclass[] := ARRAY(
    SELECT to_regclass(name) FROM jsonb_array_elements_text(reader.analysis -> 'relations') AS name);
  pattern text;
BEGIN
  query := format('WITH RECURSIVE %s SELECT * FROM (%s) q', concat_ws(', ', 'argus_nothing AS (SELECT)', (
    SELECT string_agg(format('argus_%s AS NOT MATERIALIZED (%s)', oid, rtrim(pg_get_viewdef(oid, false), ';')), ', ')
    FROM pg_class WHERE oid = ANY (relations) AND relkind = 'v' AND oid >= 16384)), query);

  FOR relation IN
    SELECT oid, relname, relkind FROM pg_class
    WHERE oid = ANY (relations)
      AND (relkind = 'v' AND oid >= 16384 OR oid IN ('argus.alerts'::regclass, 'argus.alert_events'::regclass))
  LOOP
    -- PostgreSQL prints keywords in capitals, so a word in small letters after a relation is its alias.
    pattern := '(?<=[ (])' || regexp_replace(relation.oid::regclass::text, '\W', '\\\&', 'g');
    query := regexp_replace(query, pattern || '(?= [a-z_"])', 'argus_' || relation.oid, 'g');
    query := regexp_replace(
      query, pattern || '(?![\w$.])', replace(format('argus_%s %I', relation.oid, relation.relname), '\', '\\'), 'g');
    IF relation.relkind <> 'v' THEN
      stand_ins := stand_ins || format(
        'argus_%s AS NOT MATERIALIZED (SELECT %s FROM pg_catalog.jsonb_populate_recordset(NULL::%s, ''[]''))',
        relation.oid, (
        SELECT string_agg(CASE attname WHEN 'profile' THEN format('%L::pg_catalog.text AS profile', candidate)
                               ELSE quote_ident(attname) END, ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = relation.oid AND attnum > 0 AND NOT attisdropped), relation.oid::regclass);
    END IF;
  END LOOP;

  RETURN EXISTS (
    SELECT FROM argus_private.run_as_owner(reader.id, format(
      'EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) WITH %s SELECT * FROM (%s) q', array_to_string(stand_ins, ', '),
      query)) AS plan
    WHERE plan @? '$.** ? (@."Function Call" like_regex "NULL::argus[.]alert" '
                  '|| (@.Schema == "argus" && @."Relation Name" starts with "alert"))');
EXCEPTION WHEN OTHERS THEN
  RETURN strpos(reader.analysis ->> 'definition', quote_literal(candidate)) > 0;
END
$$;
