-- The steps and revisions that the engine has yet to hear of.
CREATE OR REPLACE FUNCTION argus_private.steps_after(known_step bigint, known_revision bigint) RETURNS json
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN json_build_object(
    'steps', argus_private.steps_between(known_step, 9223372036854775807),
    'revisions', ARRAY(
      SELECT json_build_object(
        'id', id, 'subject', coalesce(profile_id, stream_id), 'isStream', stream_id IS NOT NULL, 'step', step)
      FROM argus_private.revisions WHERE id > known_revision ORDER BY id));
END
$$;
