-- Refuses a relation that no profile may read. Otherwise says why, if at all, it makes the profile
-- opaque, and whether it can change with no captured write. `readers` are the roles that might read it for the query.
-- `contents` and `uses` are from follow_views.
CREATE OR REPLACE FUNCTION argus_private.judge_relation(
  relation pg_class, trusted boolean, readers oid[], contents jsonb, uses pg_depend[],
  OUT opaque text, OUT blind boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  relation_id constant regclass := relation.oid;
  name constant text := relation_id;
  left_out text[];
  missing record;
BEGIN
  IF relation.relpersistence = 't' THEN
    RAISE invalid_object_definition USING
      MESSAGE = format('the query reads %I, which is temporary: the engine cannot see it', relation.relname),
      HINT = 'Use a permanent table or view.';
  ELSIF relation.relnamespace = 'argus_private'::regnamespace OR name = 'argus.profiles' THEN
    RAISE invalid_object_definition USING
      MESSAGE = format('the query reads %s, which is part of Argus''s own state', name),
      HINT = 'Of Argus''s tables, a profile may read argus.alerts and argus.alert_events.';
  END IF;

  blind := true;
  opaque := CASE
    WHEN relation.oid < 16384 OR starts_with(name, 'information_schema.') THEN 'system catalog ' || name
    WHEN relation.relkind = 'm' THEN 'materialized view ' || name
    WHEN relation.relkind = 'f' THEN 'foreign table ' || name
    WHEN relation.relkind = 'S' THEN 'sequence ' || name
    WHEN relation.relkind = 'r' OR relation.relkind = 'p' THEN
      CASE WHEN NOT argus_private.is_capturable(relation)
           THEN format('Argus may not read or put triggers on %s', name) END
  END;
  IF opaque IS NULL AND relation.relhassubclass THEN
    SELECT format(CASE m.relkind WHEN 'f' THEN 'foreign table %s' ELSE 'Argus may not put triggers on %s' END,
                  m.oid::regclass) INTO opaque
    FROM argus_private.members(relation.oid) m WHERE NOT argus_private.takes_triggers(m) LIMIT 1;
  END IF;
  -- A policy may read anything at all.
  IF opaque IS NULL AND relation.relrowsecurity THEN
    SELECT 'row security on ' || name INTO opaque FROM pg_roles
    WHERE oid = ANY (readers) AND NOT (rolsuper OR rolbypassrls)
      AND (relation.relforcerowsecurity OR NOT pg_has_role(oid, relation.relowner, 'USAGE'))
    LIMIT 1;
  END IF;
  IF opaque IS NOT NULL THEN
    RETURN;
  END IF;

  blind := false;
  IF relation.relkind = 'v' THEN
    IF NOT (has_table_privilege(relation.oid, 'SELECT') AND has_schema_privilege(relation.relnamespace, 'USAGE')) THEN
      opaque := 'Argus may not read ' || name;
    ELSIF NOT trusted THEN
      SELECT 'security barrier view ' || name INTO opaque
      FROM pg_options_to_table(relation.reloptions) WHERE option_name = 'security_barrier' AND option_value::boolean;
    END IF;
    RETURN;
  END IF;

  -- The log does not say which member of a source a row belongs to.
  IF relation.relhassubclass AND contents @> format('[{"only": [%s]}]', relation.oid)::jsonb THEN
    opaque := 'ONLY ' || name;
    RETURN;
  END IF;
  left_out := (SELECT s.omitted FROM argus_private.sources s WHERE s.relation = relation_id);
  FOR missing IN
    SELECT a.attname, a.attnum FROM pg_attribute a
    WHERE a.attrelid = relation.oid AND a.attnum > 0 AND (a.attgenerated = 'v' OR a.attname = ANY (left_out))
  LOOP
    IF contents @> format('[{"whole_rows": [%s]}]', relation.reltype)::jsonb OR EXISTS (
      SELECT FROM unnest(uses) u
      WHERE (u.refclassid, u.refobjid, u.refobjsubid) = ('pg_class'::regclass, relation.oid, missing.attnum))
    THEN
      opaque := format('column %I of %s is not logged', missing.attname, name);
      RETURN;
    END IF;
  END LOOP;
END
$$;
