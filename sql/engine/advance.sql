-- Puts everything that has been committed since snapshot `seen` in order, as steps.
-- With nothing new, it writes nothing.
-- Each edit of a profile ends a step, so that the profile starts exactly between the changes before and after its
-- commit.
-- An edit with no snapshot asks for a profile to be checked again, at once.
--
-- It needs REPEATABLE READ: a change must not be taken before an edit that preceded it is seen.
CREATE OR REPLACE FUNCTION argus_private.advance(
  seen pg_snapshot, fixed_clock timestamptz, known_step bigint, known_revision bigint) RETURNS json
LANGUAGE plpgsql AS $$
DECLARE
  edit argus_private.edits;
  previous pg_snapshot := seen;
  edit_step bigint;
  edit_at timestamptz;
  starts boolean;
  busy boolean := false;
BEGIN
  FOR edit IN SELECT * FROM (SELECT DISTINCT ON (xid) * FROM argus_private.edits ORDER BY xid, id DESC) AS last
    ORDER BY id LOOP
    IF edit.snapshot IS NOT NULL THEN
      -- A transaction's own writes come before the profiles that it starts, and after those that it stops.
      starts := EXISTS (SELECT FROM argus_private.edits e JOIN argus.profiles p ON p.id = e.profile_id
                        WHERE e.xid = edit.xid AND (p.enabled OR NOT EXISTS (
                          SELECT FROM argus_private.runs r WHERE r.id = p.id)))
                OR EXISTS (SELECT FROM argus_private.edits e WHERE e.xid = edit.xid AND e.stream_id IS NOT NULL
                             AND e.version IS NOT NULL);
      IF argus_private.take_changes(previous, edit, starts, fixed_clock) OR edit_step IS NULL
        OR edit.at > edit_at + interval '1 second' THEN
        edit_step := nextval('argus_private.step_id');
        edit_at := coalesce(fixed_clock, edit.at);
        INSERT INTO argus_private.steps VALUES (edit_step, edit_at, edit_at, true);
      END IF;
      previous := edit.snapshot;
    END IF;
    WITH taken AS (DELETE FROM argus_private.edits WHERE xid = edit.xid RETURNING profile_id, stream_id, version, cause)
    INSERT INTO argus_private.revisions (profile_id, stream_id, step, clock, version, cause)
    SELECT profile_id, stream_id, CASE WHEN edit.snapshot IS NULL THEN 0 ELSE edit_step END, edit_at, version, cause
    FROM taken;
    busy := true;
  END LOOP;
  busy := argus_private.take_changes(seen, NULL, NULL, fixed_clock) OR busy;
  -- A right that was revoked before a row was written must be known before that row is matched.
  IF pg_sequence_last_value('argus_private.step_id') > known_step THEN
    PERFORM argus_private.follow_objects(known_step);
  END IF;
  busy := busy OR EXISTS (SELECT FROM argus_private.revisions WHERE id > known_revision);

  RETURN json_build_object(
    'seen', pg_current_snapshot(),
    'clock', ceil(extract(epoch FROM coalesce(fixed_clock, now())) * 1000),
    'asked', pg_sequence_last_value('argus_private.sync_asked'),
    'hasQueues', EXISTS (SELECT FROM argus_private.queued),
    'news', CASE WHEN busy THEN argus_private.steps_after(known_step, known_revision) END);
END
$$;
