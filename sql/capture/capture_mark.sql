-- A text that changes whenever a source's changes may have been missed, or its capture may no
-- longer fit; NULL if there is no such source. Event triggers would be simpler, but need a superuser.
--
-- The xmin of a trigger or of a link to a parent shows a change that has since been undone.
-- The overflow flag and its file are read outside the snapshot, so a reader whose snapshot is older
-- than the emptying of a log still learns of it.
--
-- It has three words: a digest of the above, one of the tables' files, and one of the columns' catalog rows.
-- needs_recomputing says what each of them means.
CREATE OR REPLACE FUNCTION argus_private.capture_mark(source integer) RETURNS text
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  overflow constant regclass := to_regclass(format('argus_private.overflow_%s', source));
BEGIN
  RETURN (
    WITH members AS MATERIALIZED (
      SELECT m.* FROM argus_private.sources s, argus_private.members(s.relation) m WHERE s.id = capture_mark.source)
    SELECT encode(sha256(convert_to(ROW(
      s.columns, s.omitted, s.complete, pg_sequence_last_value(overflow), pg_relation_filenode(overflow),
      EXISTS (SELECT FROM argus_private.crash_witnesses w WHERE w.source = s.id),
      ARRAY(
        SELECT ROW(m.oid, m.relnamespace, m.relname, m.relowner, m.relrowsecurity, m.relforcerowsecurity,
                   CASE WHEN m.relkind = 'p' OR m.oid <> s.relation THEN EXISTS (SELECT FROM pg_foreign_server) END,
                   ARRAY(SELECT ROW(i.inhparent, i.xmin) FROM pg_inherits i
                         WHERE i.inhrelid = m.oid ORDER BY i.inhseqno),
                   ARRAY(SELECT ROW(t.tgname, t.tgenabled, t.xmin) FROM pg_trigger t
                         WHERE t.tgrelid = m.oid AND starts_with(t.tgname, format('argus_%s_', s.id))
                         ORDER BY t.tgname))
        FROM members m ORDER BY m.oid),
      ARRAY(
        SELECT ROW(a.attnum, a.attname, a.atttypid, a.atttypmod, a.attcollation,
                   CASE WHEN a.atttypid >= 16384 THEN argus_private.type_mark(a.atttypid) END)
        FROM pg_attribute a WHERE a.attrelid = s.relation AND a.attnum > 0 ORDER BY a.attnum)
    )::text, 'UTF8')), 'hex')
    || ' ' || encode(sha256(convert_to(ARRAY(SELECT m.relfilenode FROM members m ORDER BY m.oid)::text, 'UTF8')), 'hex')
    || ' ' || encode(sha256(convert_to(ROW(
      ARRAY(SELECT a.xmin FROM pg_attribute a WHERE a.attrelid = s.relation AND a.attnum > 0 ORDER BY a.attnum),
      ARRAY(SELECT ARRAY(SELECT d.xmin FROM pg_attrdef d WHERE d.adrelid = m.oid ORDER BY d.adnum)::text
            FROM members m ORDER BY m.oid)
    )::text, 'UTF8')), 'hex')
    FROM argus_private.sources s WHERE s.id = capture_mark.source);
EXCEPTION WHEN internal_error OR undefined_table THEN
  -- The source may have been released since its flag was looked up.
  IF pg_relation_filenode(overflow) IS NOT NULL THEN
    RAISE;
  END IF;
  RETURN NULL;
END
$$;
