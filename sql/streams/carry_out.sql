-- The work of argus.execute, given the statement's tokens and their places. It runs with the caller's rights.
-- It needs the caller's search path for the table that RUN names, so every name of its own is qualified or built in.
CREATE OR REPLACE FUNCTION argus_private.carry_out(statement text, tokens text[], firsts integer[], lasts integer[])
RETURNS void LANGUAGE plpgsql AS $function$
#variable_conflict use_variable
DECLARE
  id constant text := $re$(?:"(?:[^"]|"")+"|[^\x01-\x40\x5B-\x5E\x60\x7B-\x7F][^ ]*)$re$;
  brackets constant text := '[(]([0-9]+)[)]';
  total integer := coalesce(cardinality(tokens), 0);
  bare text;
  -- The tokens with spaces between. A pair of parentheses holds only the number of its text in `insides`.
  outline text;
  outer_tokens text[] := '{}';
  insides text[] := '{}';
  depth integer := 0;
  opened integer;
  parts text[];
  kind text;
  name text;
BEGIN
  WHILE tokens[total] = ';' LOOP
    total := total - 1;
  END LOOP;
  bare := coalesce(substr(statement, firsts[1], lasts[total] - firsts[1] + 1), '');

  parts := regexp_match(array_to_string(tokens[:6], ' '), format(
    '^(?:(?:create (or replace )?)?(?:window )?(aggregate)|create (or replace )?(model (?:type|instance))) (%s)', id));
  IF parts IS NOT NULL THEN
    kind := coalesce(parts[2], parts[4]);
    name := (parse_ident(parts[5]))[1];
    DELETE FROM argus.definitions d WHERE (d.kind, d.name) = (kind, name) AND coalesce(parts[1], parts[3]) IS NOT NULL;
    INSERT INTO argus.definitions (kind, name, statement) VALUES (kind, name, bare);
    RETURN;
  END IF;

  FOR i IN 1 .. total LOOP
    IF tokens[i] = '(' THEN
      opened := CASE depth WHEN 0 THEN lasts[i] ELSE opened END;
      depth := depth + 1;
    ELSIF depth = 0 THEN
      outer_tokens := array_append(outer_tokens, tokens[i]);
    ELSIF tokens[i] = ')' THEN
      depth := depth - 1;
      CONTINUE WHEN depth > 0;
      insides := array_append(insides, substr(statement, opened + 1, firsts[i] - opened - 1));
      outer_tokens := array_append(outer_tokens, format('(%s)', cardinality(insides)));
    END IF;
  END LOOP;
  outline := CASE depth WHEN 0 THEN array_to_string(outer_tokens, ' ') END;

  parts := regexp_match(outline, format(
    '^drop (?:window )?(aggregate|model type|model instance|run) (if exists )?(%1$s)(?: [.] (%1$s))?$', id));
  IF parts IS NOT NULL THEN
    kind := parts[1];
    name := array_to_string(parse_ident(concat_ws('.', parts[3], parts[4])), '_');
    IF kind = 'run' THEN
      DELETE FROM argus.streams s WHERE s.name = name AND s.description ~* '^run\M';
    ELSE
      DELETE FROM argus.definitions d WHERE (d.kind, d.name) = (kind, name);
    END IF;
    IF NOT FOUND AND parts[2] IS NULL THEN
      RAISE undefined_object USING
        MESSAGE = format('you have no %s named %s', kind, concat_ws('.', parts[3], parts[4])),
        HINT = 'argus.definitions lists aggregates and models, and argus.streams lists runs.';
    END IF;
    RETURN;
  END IF;

  parts := regexp_match(outline, format(
    '^run (%1$s) [.] (%1$s) with (%1$s)(?: [.] (%1$s))?(?: %2$s)?(?: using %2$s)?(?: over %2$s)?(?: as (%1$s))?$',
    id, brackets));
  IF parts IS NULL THEN
    RAISE syntax_error USING
      MESSAGE = format('argus.execute does not understand %L', left(bare, 60)),
      HINT = 'It takes one of: WINDOW AGGREGATE name(...): type {...}; CREATE MODEL TYPE name {...}; '
             'CREATE MODEL INSTANCE name AS type; '
             'RUN instance.task WITH table [(columns)] [USING (options)] [OVER (window)] [AS name]; '
             'DROP AGGREGATE, MODEL TYPE, MODEL INSTANCE or RUN.';
  END IF;
  IF NOT EXISTS (SELECT FROM argus.definitions d
                 WHERE (d.kind, d.name) = ('model instance', (parse_ident(parts[1]))[1])
                   AND d.owner = quote_ident(current_user)::regrole) THEN
    RAISE undefined_object USING
      MESSAGE = format('you have no model instance named %s', parts[1]), HINT = 'Make one with CREATE MODEL INSTANCE.';
  END IF;
  INSERT INTO argus.streams (name, query, backfill, description)
  VALUES (array_to_string(parse_ident(coalesce(parts[8], parts[1] || '.' || parts[2])), '_'),
          format('SELECT *, %s.%s(%s) OVER (%s) FROM %s', parts[1], parts[2],
                 concat_ws(', ', coalesce(insides[parts[5]::integer], '*'),
                           nullif(btrim(insides[parts[6]::integer]), '')),
                 insides[parts[7]::integer], concat_ws('.', parts[3], parts[4])),
          true, bare);
END
$function$;

GRANT EXECUTE ON FUNCTION argus_private.carry_out(text, text[], integer[], integer[]) TO PUBLIC;
