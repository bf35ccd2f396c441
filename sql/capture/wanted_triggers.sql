-- The triggers that a source's tables should have. `enabled` is as in pg_trigger.
--
-- Statement triggers are the fast way, but fire only on the table that the statement names, so every
-- member has them. Logical replication fires row triggers only, so those take over in replica mode.
-- Row triggers do all the work where a statement may name a parent outside the source, and where a
-- member is a foreign table, since PostgreSQL then fails any write that needs a transition table.
-- Where there is a foreign server, such a member may be attached at any moment, with no engine there to notice.
-- Only a table's owner can make a trigger fire in replica mode.
CREATE OR REPLACE FUNCTION argus_private.wanted_triggers(source argus_private.sources)
RETURNS TABLE (member regclass, name text, definition text, enabled "char")
LANGUAGE plpgsql STABLE AS $$
DECLARE
  ids constant oid[] := ARRAY(SELECT oid FROM argus_private.members(source.relation));
  by_row constant boolean :=
    EXISTS (SELECT FROM pg_inherits WHERE inhrelid = ANY (ids) AND inhparent <> ALL (ids))
    OR EXISTS (SELECT FROM pg_class WHERE oid = ANY (ids) AND relkind = 'f')
    OR (EXISTS (SELECT FROM pg_foreign_server)
        AND EXISTS (SELECT FROM pg_class WHERE oid = source.relation AND (relkind = 'p' OR cardinality(ids) > 1)));
BEGIN
  RETURN QUERY
  SELECT m.oid::regclass, format('argus_%s_%s', source.id, t.suffix), format(t.clause, m.oid::regclass),
         CASE WHEN owned THEN t.mode ELSE 'O' END::"char"
  FROM pg_class m, pg_has_role(m.relowner, 'USAGE') AS owned,
  LATERAL (VALUES
    ('insert', 'AFTER INSERT ON %s REFERENCING NEW TABLE AS new_rows', 'O', NOT by_row),
    ('update', 'AFTER UPDATE ON %s REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows', 'O', NOT by_row),
    ('delete', 'AFTER DELETE ON %s REFERENCING OLD TABLE AS old_rows', 'O', NOT by_row),
    ('row', 'AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW', CASE WHEN by_row THEN 'A' ELSE 'R' END,
     m.relkind = 'r' AND (by_row OR owned)),
    ('truncate', 'BEFORE TRUNCATE ON %s', 'A', m.relkind = 'r')
  ) AS t (suffix, clause, mode, wanted)
  WHERE m.oid = ANY (ids) AND t.wanted AND argus_private.takes_triggers(m);
END
$$;
