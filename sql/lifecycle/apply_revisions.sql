-- Brings the engine's side of some profiles into line with argus.profiles.
-- Whatever changes a result leaves its profile pending.
-- A profile edited twice takes its last text at its first edit's step, which can only add alerts.
CREATE OR REPLACE FUNCTION argus_private.apply_revisions(revision_ids bigint[]) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan AS $$
DECLARE
  revised argus_private.merged_revision[];
  ids bigint[];
  gone bigint[];
  timer bigint;
  unsettled bigint[] := '{}';
BEGIN
  WITH taken AS (DELETE FROM argus_private.revisions WHERE id = ANY (revision_ids) RETURNING *)
  SELECT array_agg(ROW(profile_id, is_recheck, cause, step, clock)::argus_private.merged_revision),
         array_agg(profile_id)
  INTO revised, ids
  FROM (SELECT profile_id, bool_or(step = 0) AS is_recheck, coalesce(max(taken.cause), 'schema') AS cause,
               min(step) FILTER (WHERE redefines) AS step, min(clock) FILTER (WHERE redefines) AS clock
        FROM taken LEFT JOIN argus_private.runs r ON r.id = profile_id,
          LATERAL (SELECT taken.version > coalesce(r.version, 0) AS redefines) AS kind
        GROUP BY profile_id) AS merged;

  PERFORM argus_private.lock_queues(ids);
  UPDATE argus_private.queued q SET name = p.name, owner = p.owner, silent = q.silent AND NOT p.backfill
  FROM argus.profiles p
  WHERE q.profile = ANY (ids) AND p.id = q.profile
    AND ((q.name, q.owner) <> (p.name, p.owner) OR (q.silent AND p.backfill));

  gone := ARRAY(SELECT id FROM unnest(ids) AS id WHERE NOT EXISTS (SELECT FROM argus.profiles p WHERE p.id = id.id));
  PERFORM argus_private.resolve_all(gone);
  DELETE FROM argus_private.runs WHERE id = ANY (gone);
  DELETE FROM argus_private.unseen WHERE profile = ANY (gone);
  DELETE FROM argus_private.translations WHERE profile = ANY (gone);
  DELETE FROM argus_private.superseded WHERE profile_id = ANY (gone);

  UPDATE argus.alerts a SET profile = p.name, owner = p.owner
  FROM argus_private.runs r JOIN argus.profiles p ON p.id = r.id JOIN argus_private.matches m ON m.profile = r.id
  WHERE r.id = ANY (ids) AND (r.name, r.owner) <> (p.name, p.owner) AND a.id = m.alert;
  -- Without its silent matches, a profile raises them when it is recomputed.
  DELETE FROM argus_private.matches
  WHERE alert IS NULL AND profile = ANY (ARRAY(
    SELECT r.id FROM argus_private.runs r JOIN argus.profiles p ON p.id = r.id
    WHERE r.id = ANY (ids) AND p.backfill AND NOT r.backfill));

  -- What a timer profile has put by may pass a limit. That must not stop the edit, which may be the remedy.
  FOR timer IN SELECT DISTINCT profile FROM argus_private.deferred WHERE profile = ANY (ids) LOOP
    BEGIN
      PERFORM argus_private.settle_deferred(ARRAY[timer]);
    EXCEPTION WHEN SQLSTATE 'AR001' THEN
      DELETE FROM argus_private.deferred WHERE profile = timer;
      unsettled := unsettled || timer;
    END;
  END LOOP;

  PERFORM argus_private.count_repairs(array_agg(id), v.cause)
  FROM unnest(revised) AS v JOIN argus.profiles p ON p.id = v.profile_id JOIN argus_private.runs r USING (id, version)
  WHERE v.is_recheck AND p.enabled GROUP BY v.cause;

  -- A text that has been edited since can no longer be checked, and a right may have been revoked.
  -- So it must not run on towards the edit. Nor must one that may have been paused here.
  UPDATE argus_private.runs r
  SET state = argus_private.next_state(r.state, CASE WHEN p.enabled THEN 'to be checked again' ELSE 'switched off' END)
  FROM unnest(revised) AS v JOIN argus.profiles p ON p.id = v.profile_id
  WHERE r.id = p.id AND (v.is_recheck OR (NOT p.enabled AND v.step IS NULL))
    AND r.version <> p.version AND r.state = 'active';

  INSERT INTO argus_private.runs (
    id, name, owner, version, backfill, every, unique_key, state, stale, from_step, from_clock, silent_until, lagging)
  SELECT p.id, p.name, p.owner, p.version, p.backfill, p.every, p.key IS NOT NULL,
         argus_private.next_state(r.state, CASE
           -- A paused profile's silent matches are still worked out now, while the log reaches back that far.
           WHEN NOT p.enabled AND (p.backfill OR start.step IS NULL) THEN 'switched off'
           WHEN is_new THEN 'given a new text'
           WHEN v.is_recheck OR (p.backfill AND NOT r.backfill) OR p.id = ANY (unsettled) THEN 'to be checked again'
           ELSE 'otherwise edited' END),
         v.is_recheck OR r.stale IS TRUE, CASE WHEN p.enabled OR NOT p.backfill THEN start.step END, start.clock,
         CASE WHEN p.backfill THEN NULL
              WHEN is_new AND NOT (still_owed AND r.backfill) THEN start.step
              ELSE r.silent_until END,
         CASE WHEN p.backfill THEN NULL WHEN is_new AND is_behind THEN coalesce(r.lagging, r.version) ELSE r.lagging END
  FROM unnest(revised) AS v
  JOIN argus.profiles p ON p.id = v.profile_id
  LEFT JOIN argus_private.runs r ON r.id = p.id,
  LATERAL (SELECT r.version IS DISTINCT FROM p.version AND v.step IS NOT NULL AS is_new,
                  -- It has yet to be computed from an earlier step.
                  -- Starting at this one would silence the rows between.
                  r.from_step IS NOT NULL AS still_owed,
                  -- Only a lane brings a profile's result exactly to the step of its edit.
                  (r.from_step <= r.silent_until) IS NOT TRUE AND NOT r.fresh
                    AND (r.state <> 'active' OR r.strategy = 'rerun' OR p.id = ANY (unsettled)) AS is_behind) AS kind,
  LATERAL (SELECT CASE WHEN is_new AND NOT still_owed THEN v.step
                       WHEN p.enabled OR is_new OR r.from_step <= r.silent_until THEN r.from_step END AS step,
                  CASE WHEN is_new AND NOT still_owed THEN v.clock ELSE r.from_clock END AS clock) AS start
  WHERE is_new OR r.version = p.version
  ON CONFLICT (id) DO UPDATE SET
    (name, owner, version, backfill, every, unique_key, state, stale, from_step, from_clock, silent_until, lagging) =
    (excluded.name, excluded.owner, excluded.version, excluded.backfill, excluded.every, excluded.unique_key,
     excluded.state, excluded.stale, excluded.from_step, excluded.from_clock, excluded.silent_until, excluded.lagging),
    start_tried = runs.start_tried AND runs.from_step IS NOT DISTINCT FROM excluded.from_step,
    apart = runs.apart AND runs.version = excluded.version,
    error = CASE WHEN excluded.state = 'failed' THEN runs.error END;

  DELETE FROM argus_private.superseded s USING argus_private.runs r
  WHERE r.id = ANY (ids) AND s.profile_id = r.id AND s.version < r.version AND s.version IS DISTINCT FROM r.lagging;
END
$$;
