-- Moves a stream's position on, and counts the steps passed in which changes to its table went uncaptured.
CREATE OR REPLACE FUNCTION argus_private.move_stream(stream_id bigint, new_step bigint, new_change bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE argus_private.stream_runs r
  SET step = new_step, change = new_change,
      gaps = gaps + (SELECT count(*) FROM argus_private.batches b WHERE b.source = r.source AND b.step > r.step
                       AND b.step <= new_step AND b.gap = 'g')
  WHERE id = stream_id AND (r.step, r.change) < (new_step, new_change);
END
$$;
