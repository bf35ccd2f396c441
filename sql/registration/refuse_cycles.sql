-- Refuses profiles that would feed on their own alerts, directly or through others.
-- Only a profile that reads alerts can be in a cycle, and a new cycle runs through one of `changed`.
CREATE OR REPLACE FUNCTION argus_private.refuse_cycles(changed bigint[]) RETURNS void
LANGUAGE plpgsql SET enable_nestloop = on AS $$
DECLARE
  chained argus.profiles[];
  reader argus.profiles;
  definition text;
  names text[];
  waiting text[];
  inputs text[];
  reads jsonb := '{}';
  culprit text;
BEGIN
  -- Two transactions must not each add half of a cycle.
  PERFORM pg_advisory_xact_lock(1095911251, 101);
  chained := ARRAY(SELECT p FROM argus.profiles p
                   WHERE p.analysis -> 'relations' ?| '{argus.alerts, argus.alert_events}');
  names := ARRAY(SELECT name FROM unnest(chained));
  waiting := ARRAY(SELECT name FROM unnest(chained) WHERE id = ANY (changed));

  WHILE waiting <> '{}' LOOP
    reader := chained[array_position(names, waiting[1])];
    waiting := waiting[2:];
    CONTINUE WHEN reads ? reader.name;
    definition := reader.analysis ->> 'definition';
    inputs := names;
    IF argus_private.names_its_inputs(reader) THEN
      inputs := ARRAY(SELECT name FROM unnest(names) AS name
                      WHERE strpos(definition, '''' || replace(name, '''', '''''') || '''') > 0);
    END IF;
    inputs := ARRAY(SELECT name FROM unnest(inputs) AS name WHERE argus_private.reads_alerts_of(reader, name));
    reads := reads || jsonb_build_object(reader.name, inputs);
    waiting := waiting || inputs;
  END LOOP;

  WITH RECURSIVE paths (origin, reached) AS (
    SELECT name, jsonb_array_elements_text(reads -> name) FROM unnest(chained) WHERE id = ANY (changed)
    UNION
    SELECT origin, jsonb_array_elements_text(reads -> reached) FROM paths)
  SELECT min(origin) INTO culprit FROM paths WHERE origin = reached;
  IF culprit IS NOT NULL THEN
    RAISE invalid_recursion USING
      MESSAGE = format(
        'profile "%s": it would read its own alerts, directly or through other profiles, which is a cycle', culprit),
      HINT =
        'Name the profiles whose alerts it needs, right where it reads them: FROM argus.alerts WHERE profile IN (...).';
  END IF;
END
$$;
