-- The INSERTs that a stream has yet to take from the log, up to a step.
-- `rows` counts all that their step did to the table.
CREATE OR REPLACE FUNCTION argus_private.pending_inserts(run argus_private.stream_runs, upto bigint)
RETURNS TABLE (step bigint, change bigint, rows bigint)
LANGUAGE sql STABLE AS $$
  SELECT b.step, id, b.rows FROM argus_private.batches b, unnest(b.inserts) AS id
  WHERE b.source = run.source AND b.step > run.step AND b.step <= upto AND (b.step > run.step + 1 OR id > run.change);
$$;
