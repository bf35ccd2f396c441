-- Puts everything that has been committed since snapshot `seen` in order, as steps. With nothing new, it writes nothing.
-- Each edit of a profile ends a step, so that the profile starts exactly between the changes before and after its commit.
-- An edit with no snapshot asks for a profile to be checked again, at once.
--
-- It needs REPEATABLE READ: a change must not be taken before an edit that preceded it is seen.
CREATE OR REPLACE FUNCTION argus_private.advance(seen pg_snapshot, fixed_clock timestamptz, known_step bigint, known_revision bigint) RETURNS json
LANGUAGE plpgsql AS $$
DECLARE
  edit argus_private.edits;
  previous pg_snapshot := seen;
  edit_step bigint;
  edit_at timestamptz;
  busy boolean := false;
BEGIN
  FOR edit IN SELECT * FROM (SELECT DISTINCT ON (xid) * FROM argus_private.edits ORDER BY xid, id DESC) AS last ORDER BY id LOOP
    IF edit.snapshot IS NOT NULL THEN
      IF argus_private.take_changes(previous, edit, fixed_clock) OR edit_step IS NULL OR edit.at > edit_at + interval '1 second' THEN
        edit_step := nextval('argus_private.step_id');
        edit_at := coalesce(fixed_clock, edit.at);
        INSERT INTO argus_private.steps VALUES (edit_step, edit_at, edit_at, true);
      END IF;
      previous := edit.snapshot;
    END IF;
    WITH taken AS (DELETE FROM argus_private.edits WHERE xid = edit.xid RETURNING profile_id)
    INSERT INTO argus_private.revisions (profile_id, step, clock)
    SELECT profile_id, CASE WHEN edit.snapshot IS NULL THEN 0 ELSE edit_step END, edit_at FROM taken;
    busy := true;
  END LOOP;
  busy := argus_private.take_changes(seen, NULL, fixed_clock) OR busy;

  RETURN json_build_object(
    'seen', pg_current_snapshot(),
    'clock', ceil(extract(epoch FROM coalesce(fixed_clock, now())) * 1000),
    'asked', pg_sequence_last_value('argus_private.sync_asked'),
    'news', CASE WHEN busy THEN argus_private.steps_after(known_step, known_revision) END);
END
$$;
