-- Has a stream read a source.
-- If another table has taken its leading table's name, the rows that still wait in the old log are kept.
-- What was written to the new table before its capture began is a gap, unless it is an output, which is captured from
-- its first row.
CREATE OR REPLACE FUNCTION argus_private.lead_stream(stream_id bigint, new_source integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  run constant argus_private.stream_runs := r FROM argus_private.stream_runs r WHERE id = stream_id;
  is_swap constant boolean := coalesce(run.source <> new_source, false);
BEGIN
  IF is_swap THEN
    PERFORM argus_private.set_aside(stream_id, pg_sequence_last_value('argus_private.step_id'));
  END IF;
  UPDATE argus_private.stream_runs
  SET source = new_source, step = run.step, change = run.change,
    gaps = gaps + (is_swap AND NOT starts_with(leads, 'argus_streams.'))::integer
  WHERE id = stream_id;
END
$$;
