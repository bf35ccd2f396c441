-- The steps after one and up to another, as the engine keeps them in memory.
CREATE OR REPLACE FUNCTION argus_private.steps_between(after bigint, upto bigint) RETURNS json[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT json_build_object(
      'step', s.step, 'cut', s.cut,
      'firstAt', floor(extract(epoch FROM s.first_at) * 1000), 'clock', ceil(extract(epoch FROM s.clock) * 1000),
      'batches', ARRAY(SELECT json_build_object('source', b.source, 'rows', b.rows, 'gap', b.gap)
                       FROM argus_private.batches b WHERE b.step = s.step))
    FROM argus_private.steps s WHERE s.step > after AND s.step <= upto ORDER BY s.step);
END
$$;
