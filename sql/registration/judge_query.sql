-- Refuses a parsed query that no profile may be. Otherwise gives the part of its analysis that says what it reaches
-- and how it must be run: `relations`, `tables`, `functions`, `opaque`, `clock` and `blind`.
CREATE OR REPLACE FUNCTION argus_private.judge_query(
  who regrole, trusted boolean, view_id oid, definition text, contents jsonb, uses pg_depend[], storable boolean)
RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
DECLARE
  readers oid[] := ARRAY[who, quote_ident(current_user)::regrole];
  reached record;
  constructs record;
  calls record;
  verdict record;
  relation pg_class;
  relations text[] := '{}';
  tables text[] := '{}';
  opaque text;
  blind boolean;
BEGIN
  reached := argus_private.follow_views(view_id, contents, uses);
  constructs := argus_private.judge_constructs(reached.contents, definition);
  calls := argus_private.judge_functions(reached.functions, trusted);
  opaque := coalesce(constructs.opaque, calls.opaque);
  blind := constructs.opaque IS NOT NULL OR calls.blind;

  FOREACH relation IN ARRAY reached.relations LOOP
    IF relation.relkind = 'v' THEN
      readers := readers || relation.relowner;
    END IF;
  END LOOP;
  FOREACH relation IN ARRAY reached.relations LOOP
    verdict := argus_private.judge_relation(relation, trusted, readers, reached.contents, reached.uses);
    opaque := coalesce(opaque, verdict.opaque);
    blind := blind OR verdict.blind;
    relations := relations || format('%s.%I', relation.relnamespace::regnamespace, relation.relname);
    IF argus_private.is_capturable(relation) THEN
      tables := tables || relation.oid::regclass::text;
    END IF;
  END LOOP;

  IF opaque IS NULL AND NOT storable THEN
    opaque := 'an output column whose type no table can store';
  ELSIF opaque IS NULL AND NOT trusted THEN
    opaque := argus_private.judge_hidden_code(who, reached.relations, reached.uses);
  END IF;

  RETURN jsonb_build_object(
    'relations', relations, 'tables', tables, 'functions', calls.names, 'opaque', opaque,
    'clock', constructs.clock OR calls.clock,
    'blind', blind OR (opaque IS NOT NULL AND (constructs.clock OR calls.clock)));
END
$$;
