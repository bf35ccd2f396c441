-- Puts a table's rows, as they were at a stream's position, in its backlog: those there now, less the later changes in
-- the log.
-- They are in the order of an integer primary key if there is one, and otherwise as stored. It needs REPEATABLE READ.
CREATE OR REPLACE FUNCTION argus_private.fill_backlog(stream_id bigint) RETURNS void
LANGUAGE plpgsql SET synchronize_seqscans = off AS $$
DECLARE
  run constant argus_private.stream_runs := r FROM argus_private.stream_runs r WHERE id = stream_id;
  watched constant argus_private.sources := s FROM argus_private.sources s WHERE id = run.source;
  owner constant oid := s.owner FROM argus.streams s WHERE id = stream_id;
  names constant text[] := argus_private.column_names(watched.columns);
  readable constant text[] := ARRAY(
    SELECT name FROM unnest(names) AS name WHERE has_column_privilege(owner, watched.relation, name, 'SELECT'));
  later constant bigint[] := ARRAY(
    SELECT unnest(changes) FROM argus_private.batches WHERE source = run.source AND step > run.step
    UNION ALL SELECT id FROM argus_private.changes WHERE source = run.source);
  key constant name := a.attname FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid
    AND a.attnum = i.indkey[0]
    WHERE i.indrelid = watched.relation AND i.indisprimary AND i.indnkeyatts = 1
      AND a.atttypid = ANY ('{smallint, integer, bigint}'::regtype[])
      AND has_column_privilege(owner, watched.relation, a.attnum, 'SELECT');
  present constant text :=
    'SELECT cells, n, true AS vetted FROM argus_private.as_stream_owner($1, $2) WITH ORDINALITY AS t (cells, n)';
  filled bigint;
BEGIN
  EXECUTE format('
    INSERT INTO argus_private.stream_backlog
    SELECT $1, $3, 0, row_number() OVER (ORDER BY (cells ->> $5)::bigint, n), NULL, vetted, cells FROM (%s) AS past',
    CASE WHEN later = '{}' THEN present ELSE format($sql$
      SELECT * FROM (
        SELECT *, sum(w) OVER alike AS copies, row_number() OVER (alike ORDER BY w DESC, n) AS copy
        FROM (SELECT cells AS shown, *, 1 AS w FROM (%s) AS present
              UNION ALL
              SELECT %s, %s, NULL, false, -_l.w FROM argus_private.log_%s _l WHERE _l.change IN (
                SELECT unnest($4))) AS weighed
        WINDOW alike AS (PARTITION BY shown::text COLLATE "C")) AS counted
      WHERE copy <= copies$sql$, present, argus_private.cells_of(readable, run.source),
        argus_private.cells_of(names, run.source), run.source) END)
  USING stream_id, format('SELECT %s FROM %s _l', argus_private.cells_of(readable, NULL), watched.relation), run.step,
    later, key::text;
  GET DIAGNOSTICS filled = ROW_COUNT;
  UPDATE argus_private.stream_runs SET unfilled = false, backlog_rows = filled WHERE id = stream_id;
END
$$;
