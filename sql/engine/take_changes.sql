-- Moves committed changes into steps, and returns whether there were any.
-- It takes those that snapshot `seen` did not see; with `edit`, only those that were committed before it, and
-- `with_own` its own transaction's.
--
-- A sequence is no cursor, because transactions commit out of order. So a change is deleted as it is taken.
-- A backlog is cut into slices of whole transactions, in the order of their last changes. That is only close to
-- the order of their commits, so cuts are made at pauses, and otherwise seconds apart.
CREATE OR REPLACE FUNCTION argus_private.take_changes(
  seen pg_snapshot, edit argus_private.edits, with_own boolean, fixed_clock timestamptz) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  slice_rows constant integer := 50000;
  most_slices constant integer := 10000;
  last_step constant bigint := pg_sequence_last_value('argus_private.step_id');
  wanted tid[];
  newest bigint;
BEGIN
  wanted := ARRAY(
    SELECT c.ctid
    FROM (SELECT ctid, id, xid FROM argus_private.changes
          WHERE xid >= pg_snapshot_xmax(seen)
            AND xid <= coalesce(greatest(pg_snapshot_xmax(edit.snapshot), edit.xid), '9223372036854775807')
          UNION ALL
          SELECT ctid, id, xid FROM argus_private.changes WHERE xid = ANY (ARRAY(SELECT pg_snapshot_xip(seen)))) AS c
    WHERE edit.id IS NULL OR (c.id <= edit.last_change AND CASE WHEN c.xid = edit.xid THEN with_own
                              ELSE pg_visible_in_snapshot(c.xid, edit.snapshot) END));
  IF wanted = '{}' THEN
    RETURN false;
  END IF;

  WITH taken AS (DELETE FROM argus_private.changes WHERE ctid = ANY (wanted) RETURNING *),
  whole AS (
    SELECT *, max(id) OVER own AS last_id, extract(epoch FROM max(at) OVER own)::float8 AS ended FROM taken
    WINDOW own AS (PARTITION BY xid)),
  placed AS (
    SELECT *, floor((sum(rows) OVER (ORDER BY last_id) - 1) / slice_rows) AS size_slot,
           ended - min(ended) OVER () AS elapsed,
           (max(ended) OVER () - min(ended) OVER ()) / most_slices AS least_width,
           ended - lag(ended) OVER (ORDER BY last_id) AS pause
    FROM whole),
  paused AS (
    SELECT *, count(*) FILTER (WHERE pause > greatest(0.5, least_width)) OVER earlier AS pauses,
           floor(max(elapsed) OVER earlier / greatest(2, least_width)) AS time_slot
    FROM placed WINDOW earlier AS (ORDER BY last_id)),
  sliced AS (SELECT *, last_step + dense_rank() OVER (ORDER BY size_slot, pauses, time_slot) AS step FROM paused),
  new_batches AS (
    INSERT INTO argus_private.batches
    SELECT source, step, array_agg(id), sum(rows), min(first_tid), max(last_tid),
           max(kind::text COLLATE "C") FILTER (WHERE kind IN ('c', 'd', 'g')),
           array_agg(id) FILTER (WHERE kind = 'i')
    FROM sliced GROUP BY source, step),
  gap_noted AS (UPDATE argus_private.engine SET last_gap = now() WHERE EXISTS (SELECT FROM taken WHERE kind = 'g')),
  new_steps AS (
    INSERT INTO argus_private.steps
    SELECT step, coalesce(fixed_clock, to_timestamp(min(ended))), coalesce(fixed_clock, max(at)),
           max(at) < now() - interval '1 second'
    FROM sliced GROUP BY step
    RETURNING step)
  SELECT max(step) INTO newest FROM new_steps;
  PERFORM setval('argus_private.step_id', newest);
  RETURN true;
END
$$;
