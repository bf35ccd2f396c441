-- Functions of release 0.1.0 that are gone, or now take other arguments.
DROP FUNCTION IF EXISTS
  argus_private.check_hidden_rights(text, regrole, text, oid, text),
  argus_private.analyze_query(regrole, text, text[], jsonb, boolean),
  argus_private.describe_query(text, regrole, text, jsonb, boolean, boolean),
  argus_private.describe_unstorable(text, regrole, text, jsonb, boolean),
  argus_private.follow_views(oid, text, pg_depend[]),
  argus_private.judge_constructs(text, text),
  argus_private.judge_relation(pg_class, boolean, oid[], text, pg_depend[]),
  argus_private.numbers_after(text, text),
  argus_private.parse_query(text, regrole, text, jsonb, boolean),
  argus_private.reanalyze(bigint),
  argus_private.words_of(text);
