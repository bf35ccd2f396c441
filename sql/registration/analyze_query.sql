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
-- PostgreSQL parses every query and checks its owner's rights. With `in_trigger`, the queries of one statement that
-- differ only in their numbers are judged once, provided that their owner has the installer's rights anyway.
--
-- Each call leaves dead rows in the catalogs, so the planner is forced to use their indexes: a scan would
-- make a large INSERT quadratic.
CREATE OR REPLACE FUNCTION argus_private.analyze_query(
  who regrole, query text, key text[], context jsonb, registering boolean, in_trigger boolean DEFAULT false)
RETURNS jsonb
LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
SET plan_cache_mode = force_generic_plan
SET quote_all_identifiers = off SET standard_conforming_strings = on SET client_min_messages = warning AS $$
#variable_conflict use_variable
DECLARE
  max_bytes constant integer := 1024 * 1024;
  gateway constant text := argus_private.require_gateway(who);
  trusted constant boolean := argus_private.has_installers_rights(who);
  parsed record;
  shape bytea;
  verdict jsonb;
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
  PERFORM argus_private.check_key(key, parsed.columns);
  IF registering AND query ~* 'now|today|tomorrow|yesterday' THEN
    PERFORM argus_private.refuse_frozen_literals(gateway, who, query, context, registering);
  END IF;

  IF in_trigger AND trusted THEN
    shape := argus_private.shape_of(who, context, parsed.definition);
    SELECT v.verdict INTO verdict FROM argus_private.verdicts v WHERE v.xid = pg_current_xact_id() AND v.shape = shape;
  END IF;
  IF verdict IS NULL THEN
    verdict := argus_private.judge_query(
      who, trusted, parsed.view_id, parsed.definition,
      coalesce(parsed.contents, argus_private.contents_of_tree(parsed.tree)), parsed.uses, parsed.storable);
    IF shape IS NOT NULL THEN
      INSERT INTO argus_private.verdicts (shape, verdict) VALUES (shape, verdict);
    END IF;
  END IF;
  RETURN verdict || jsonb_build_object('definition', parsed.definition, 'columns', parsed.columns, 'context', context);
END
$$;
