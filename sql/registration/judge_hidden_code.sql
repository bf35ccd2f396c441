-- For an owner without the installer's rights: says why, if at all, running the query as the installer
-- could run code of the owner's choosing though it calls no such function today.
--
-- A domain's CHECK runs whenever a value is read into it, or into an array or a row that holds it.
-- And whoever owns a table, view, type or schema can put code behind it at any time after this check:
-- an index expression, a new definition, a constraint, a cast, another object of the same name.
CREATE OR REPLACE FUNCTION argus_private.judge_hidden_code(who regrole, relations pg_class[], uses pg_depend[])
RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  ids constant oid[] := ARRAY(SELECT m.oid FROM unnest(relations) r, argus_private.members(r.oid) m);
  types oid[];
  reason text;
BEGIN
  types := ARRAY(
    WITH RECURSIVE reached (id) AS (
      SELECT refobjid FROM unnest(uses) WHERE refclassid = 'pg_type'::regclass
      UNION
      SELECT atttypid FROM pg_attribute WHERE attrelid = ANY (ids) AND atttypid >= 16384
      UNION
      SELECT part FROM reached JOIN pg_type t ON t.oid = reached.id,
      unnest(ARRAY[t.typbasetype, t.typelem]
        || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = t.typrelid)
        || ARRAY(SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))) AS part
      WHERE part >= 16384)
    SELECT id FROM reached);

  SELECT format('a check on domain %s must run with the owner''s rights', c.contypid::regtype) INTO reason
  FROM pg_constraint c
  CROSS JOIN unnest(argus_private.oids_in(argus_private.contents_of_tree(c.conbin::text) -> 'functions')) AS called
  JOIN pg_proc p ON p.oid = called
  WHERE c.contypid = ANY (types)
    AND (p.provolatile <> 'i' AND NOT (p.oid < 16384 AND argus_private.is_ordinary_stable(p.proname))
         OR p.oid >= 16384 AND p.prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal')))
  LIMIT 1;

  RETURN coalesce(reason, (
    WITH objects (classid, objid) AS (
      SELECT refclassid, refobjid FROM unnest(uses)
      UNION SELECT 'pg_class'::regclass, unnest(ids)
      UNION SELECT 'pg_type'::regclass, unnest(types)),
    with_schemas AS (
      SELECT * FROM objects
      UNION
      SELECT d.refclassid, d.refobjid FROM objects JOIN pg_depend d USING (classid, objid)
      WHERE d.refclassid = 'pg_namespace'::regclass)
    SELECT format('the owner can redefine %s, which must therefore be read with its rights',
                  pg_describe_object(classid, objid, 0))
    FROM with_schemas JOIN pg_shdepend s USING (classid, objid)
    WHERE s.dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND s.deptype = 'o'
      AND pg_has_role(who::oid, s.refobjid, 'MEMBER')
    LIMIT 1));
END
$$;
