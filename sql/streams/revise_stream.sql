-- Applies one edit, unless the stream is in the middle of a batch, and returns whether it did.
-- A new query goes on from where the old one stopped, so that mending a failed stream loses no row.
-- With another leading table, or with backfill, it starts at the edit.
CREATE OR REPLACE FUNCTION argus_private.revise_stream(revision_id bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  edit argus_private.revisions;
  stream argus.streams;
  run argus_private.stream_runs;
BEGIN
  SELECT * INTO edit FROM argus_private.revisions WHERE id = revision_id;
  SELECT * INTO stream FROM argus.streams WHERE id = edit.stream_id;
  IF FOUND THEN
    SELECT * INTO run FROM argus_private.stream_runs WHERE id = stream.id FOR UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
      RETURN false;
    END IF;
    IF edit.version > coalesce(run.version, 0) THEN
      IF stream.backfill OR run.leads IS DISTINCT FROM stream.analysis ->> 'leads' THEN
        DELETE FROM argus_private.stream_backlog b WHERE b.stream = run.id;
        UPDATE argus_private.stream_runs
        SET leads = stream.analysis ->> 'leads', step = edit.step, change = 0, unfilled = stream.backfill,
          backlog_rows = 0, backlog_bytes = 0, source = NULL
        WHERE id = run.id;
      END IF;
      UPDATE argus_private.stream_runs
      SET version = edit.version, team = coalesce((stream.analysis ->> 'model')::bigint, id), mark = NULL, error = NULL,
        waits = false, turns = turns + 1
      WHERE id = run.id;
    END IF;
    UPDATE argus_private.stream_runs r SET source = s.id
    FROM argus_private.sources s WHERE r.id = run.id AND r.source IS NULL AND s.relation::text = r.leads AND s.numbered;
  END IF;
  DELETE FROM argus_private.revisions WHERE id = revision_id;
  RETURN true;
END
$$;
