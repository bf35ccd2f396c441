-- Checks a query as its owner, and returns what goes in profiles.analysis:
--   definition  its text as PostgreSQL prints it, with every name outside pg_catalog qualified
--   columns     its output names
--   context     the settings that it was written under
--   relations   every table and view that it reaches; `tables` are those that can be captured
--   functions   every function that it reaches and that is not built in
--   opaque      null, or why it must be run whole, through the owner's gateway
--   blind       whether its result can change with no captured write, other than by a clock that the engine follows
--   clock       whether it reads the clock
--
-- Each call leaves dead rows in the catalogs, so the planner is forced to use their indexes: a scan would
-- make a large INSERT quadratic.
CREATE OR REPLACE FUNCTION argus_private.analyze_query(
  who regrole, query text, key text[], context jsonb, registering boolean) RETURNS jsonb
LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
SET plan_cache_mode = force_generic_plan
SET quote_all_identifiers = off SET standard_conforming_strings = on SET client_min_messages = warning AS $$
DECLARE
  max_bytes constant integer := 1024 * 1024;
  gateway constant text := argus_private.require_gateway(who);
  trusted constant boolean := argus_private.has_installers_rights(who);
  readers oid[] := ARRAY[who, quote_ident(current_user)::regrole];
  parsed record;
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
  IF starts_with(encode(convert_to(left(query, 1), 'UTF8'), 'hex'), 'efbbbf') THEN
    query := substr(query, 2);
  END IF;
  IF coalesce(btrim(query, E' \t\r\n;'), '') = '' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'the query is empty', HINT = 'Give one SELECT.';
  ELSIF octet_length(query) > max_bytes THEN
    RAISE program_limit_exceeded USING
      MESSAGE = format('the query has %s bytes, and the limit is %s', octet_length(query), max_bytes),
      HINT = 'Put long lists of values in a table, and join to it.';
  END IF;

  PERFORM argus_private.prepare_temp_schema();
  parsed := argus_private.parse_query(query, gateway, who, context, registering);
  reached := argus_private.follow_views(parsed.view_id, parsed.contents, parsed.uses);
  PERFORM argus_private.check_key(key, parsed.columns);
  IF registering AND query ~* 'now|today|tomorrow|yesterday' THEN
    PERFORM argus_private.refuse_frozen_literals(gateway, who, query, context, registering);
  END IF;

  constructs := argus_private.judge_constructs(reached.contents, parsed.definition);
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

  IF opaque IS NULL AND NOT parsed.storable THEN
    opaque := 'an output column whose type no table can store';
  ELSIF opaque IS NULL AND NOT trusted THEN
    opaque := argus_private.judge_hidden_code(who, reached.relations, reached.uses);
  END IF;

  RETURN jsonb_build_object(
    'definition', parsed.definition, 'columns', parsed.columns, 'context', context,
    'relations', relations, 'tables', tables, 'functions', calls.names, 'opaque', opaque,
    'clock', constructs.clock OR calls.clock,
    'blind', blind OR (opaque IS NOT NULL AND (constructs.clock OR calls.clock)));
END
$$;
