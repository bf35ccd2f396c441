-- Moves the rows that a stream has yet to take, up to a step, from the log to its own backlog. So one that is paused,
-- failed or far behind holds up nobody's log. What would take the backlog past max_backlog is counted as lost.
CREATE OR REPLACE FUNCTION argus_private.set_aside(stream_id bigint, upto bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  run argus_private.stream_runs;
  span argus_private.span;
  found_rows bigint := 0;
  kept_rows bigint := 0;
  kept_bytes bigint := 0;
BEGIN
  SELECT * INTO run FROM argus_private.stream_runs WHERE id = stream_id FOR UPDATE;
  IF run.source IS NULL THEN
    RETURN;
  END IF;
  -- A backfill that is still to come will find these rows in the table.
  IF NOT run.unfilled AND EXISTS (SELECT FROM argus_private.pending_inserts(run, upto)) THEN
    span := argus_private.span_of(run.source, run.step, upto);
    EXECUTE format($sql$
      WITH waiting AS (
        SELECT *, sum(size) OVER (ORDER BY step, change, n) AS bytes
        FROM (SELECT p.step, p.change, _l.n, s.first_at, cells, length(cells::text) AS size
              FROM argus_private.log_%s _l JOIN argus_private.pending_inserts($1, $2) p USING (change)
              JOIN argus_private.steps s USING (step), coalesce(_l.c0, %s) AS cells
              WHERE _l.ctid >= $3 AND _l.ctid <= $4) AS sized),
      kept AS (INSERT INTO argus_private.stream_backlog SELECT ($1).id, step, change, n, first_at, false, cells
               FROM waiting WHERE bytes <= $5)
      SELECT count(*), count(*) FILTER (WHERE bytes <= $5), coalesce(max(bytes) FILTER (WHERE bytes <= $5), 0)
      FROM waiting$sql$,
      run.source, (SELECT argus_private.cells_of(argus_private.column_names(columns), id) FROM argus_private.sources
                   WHERE id = run.source))
    INTO found_rows, kept_rows, kept_bytes USING run, upto, span.first_tid, span.last_tid, (
      SELECT max_backlog FROM argus.settings) - run.backlog_bytes;
    UPDATE argus_private.stream_runs
    SET backlog_rows = backlog_rows + kept_rows, backlog_bytes = backlog_bytes + kept_bytes,
      lost_rows = lost_rows + found_rows - kept_rows WHERE id = stream_id;
  END IF;
  PERFORM argus_private.move_stream(stream_id, upto, 0);
END
$$;
