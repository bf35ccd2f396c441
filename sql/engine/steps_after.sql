-- The steps and revisions that the engine has yet to hear of.
CREATE OR REPLACE FUNCTION argus_private.steps_after(known_step bigint, known_revision bigint) RETURNS json
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object(
    'steps', ARRAY(
      SELECT json_build_object(
        'step', s.step, 'cut', s.cut, 'firstAt', floor(extract(epoch FROM s.first_at) * 1000), 'clock', ceil(extract(epoch FROM s.clock) * 1000),
        'batches', ARRAY(SELECT json_build_object('source', b.source, 'rows', b.rows, 'gap', b.gap) FROM argus_private.batches b WHERE b.step = s.step))
      FROM argus_private.steps s WHERE s.step > known_step ORDER BY s.step),
    'revisions', ARRAY(
      SELECT json_build_object('id', id, 'subject', coalesce(profile_id, stream_id), 'isStream', stream_id IS NOT NULL, 'step', step)
      FROM argus_private.revisions WHERE id > known_revision ORDER BY id));
END
$$;
