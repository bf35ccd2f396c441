-- Writes a bounded number of changes to matches, alerts and events. `settle` explains the arguments.
-- With `is_queued`, they are from the head of their profiles' queues, where it is too late to refuse them.
CREATE OR REPLACE FUNCTION argus_private.apply_changes(
  changes argus_private.match[], moment bigint, due boolean, is_queued boolean) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off
SET enable_sort = off SET enable_memoize = off AS $$
DECLARE
  at_time constant timestamptz := clock_timestamp();
  most constant bigint := (SELECT max_matches FROM argus.settings LIMIT 1);
  events argus.alert_events[];
  overgrown bigint;
  doubled bigint[];
  doubled_key jsonb;
BEGIN
  WITH given AS (
    SELECT c.*, jsonb_hash_extended(c.key, 0) AS hash,
           NOT due AND (SELECT r.every IS NOT NULL AND (moment <= r.silent_until) IS NOT TRUE
                        FROM argus_private.runs r WHERE r.id = c.profile) AS waits
    FROM unnest(changes) AS c),
  restated AS (SELECT DISTINCT profile, hash, key, waits FROM given WHERE w = 0),
  put_by AS (
    INSERT INTO argus_private.deferred (profile, key, data, w) SELECT profile, key, data, w FROM given WHERE waits),
  superseded AS (
    DELETE FROM argus_private.deferred WHERE profile = ANY (ARRAY(SELECT DISTINCT profile FROM restated WHERE waits))
      AND ((profile, key) IN (SELECT profile, key FROM restated)) IS TRUE),
  netted AS (
    SELECT profile, hash, key, data, sum(w)::integer AS w
    FROM (SELECT profile, hash, key, data, CASE w WHEN 0 THEN (data IS NOT NULL)::integer ELSE w END AS w
          FROM given WHERE NOT waits
          UNION ALL
          SELECT c.profile, c.hash, c.key, m.data, -1
          FROM restated c, LATERAL (SELECT * FROM argus_private.matches_of(c.profile, c.hash, c.key) OFFSET 0) AS m
          WHERE NOT c.waits) AS c
    GROUP BY 1, 2, 3, 4 HAVING sum(w) <> 0),
  by_key AS (
    SELECT c.*, r.name, r.owner, r.version, r.silent,
           CASE WHEN r.unique_key AND c.coming > c.going
                THEN c.coming - c.going + (SELECT count(*) FROM argus_private.matches_of(c.profile, c.hash, c.key)) > 1
                ELSE false END AS is_doubled
    FROM (SELECT profile, hash, key,
                 count(*) FILTER (WHERE w < 0)::integer AS going, count(*) FILTER (WHERE w > 0)::integer AS coming,
                 array_agg(data) FILTER (WHERE w > 0) AS new_data,
                 array_agg(data) FILTER (WHERE w < 0 AND copy = 1) AS old_data,
                 array_agg(-w) FILTER (WHERE w < 0 AND copy = 1) AS old_copies
          FROM netted, generate_series(1, abs(w)) AS copy GROUP BY 1, 2, 3) AS c,
      LATERAL (
        SELECT r.name, r.owner, r.version, r.unique_key, (moment <= r.silent_until) IS TRUE AS silent
        FROM argus_private.runs r WHERE NOT is_queued AND r.id = c.profile
        UNION ALL
        (SELECT q.name, q.owner, q.version, q.unique_key, q.silent
         FROM argus_private.queued q WHERE is_queued AND q.profile = c.profile ORDER BY q.batch, q.part LIMIT 1)
        OFFSET 0) AS r),
  -- The copies that go are those with the same data, or failing that any.
  -- Each takes a new copy's data while there are some, and else leaves.
  touched AS (
    SELECT c.profile, c.name, c.owner, c.version, m.tid, m.alert, m.data AS old_data, c.new_data[m.n] AS data,
           m.n > c.coming AS leaves
    FROM by_key c, LATERAL (
      SELECT tid, alert, data, row_number() OVER (ORDER BY bool_or(is_same) DESC, alert) AS n
      FROM (SELECT m.*, true AS is_same FROM unnest(c.old_data, c.old_copies) AS old (data, copies),
              LATERAL (SELECT * FROM argus_private.matches_of(c.profile, c.hash, c.key) m
                       WHERE m.data IS NULL OR m.data = old.data ORDER BY m.alert LIMIT old.copies) AS m
            UNION ALL
            (SELECT m.*, false FROM argus_private.matches_of(c.profile, c.hash, c.key) m
             ORDER BY m.alert LIMIT c.going)) AS m
      GROUP BY tid, alert, data) AS m
    WHERE c.going > 0 AND m.n <= c.going AND (m.n > c.coming OR m.data <> c.new_data[m.n])),
  arrived AS (
    SELECT c.profile, c.hash, c.key, c.name, c.owner, c.version, c.silent, data,
           CASE WHEN NOT c.silent THEN nextval('argus_private.alert_id') END AS alert
    FROM by_key c, unnest(c.new_data[c.going + 1:]) AS data WHERE NOT c.is_doubled),
  left_result AS (DELETE FROM argus_private.matches WHERE ctid = ANY (ARRAY(SELECT tid FROM touched WHERE leaves))),
  changed AS (UPDATE argus_private.matches m SET data = t.data FROM touched t WHERE m.ctid = t.tid AND NOT t.leaves),
  added AS (
    INSERT INTO argus_private.matches
    SELECT profile, hash, key, alert, CASE WHEN NOT silent THEN data END FROM arrived),
  -- A conflict is always found through the primary key.
  -- An UPDATE that was planned while the table was small would read all of it.
  mended AS (
    INSERT INTO argus.alerts AS a
    SELECT alert, name, CASE WHEN leaves THEN old_data ELSE data END, at_time, at_time,
           CASE WHEN leaves THEN at_time END, owner, profile, version
    FROM touched WHERE alert IS NOT NULL
    ON CONFLICT (id) DO UPDATE SET data = CASE WHEN excluded.resolved_at IS NULL THEN excluded.data ELSE a.data END,
      updated_at = at_time, resolved_at = excluded.resolved_at),
  raised AS (
    INSERT INTO argus.alerts
    SELECT alert, name, data, at_time, at_time, NULL, owner, profile, version FROM arrived WHERE NOT silent)
  SELECT
    ARRAY(SELECT ROW(0, alert, name, CASE WHEN leaves THEN 'resolved' ELSE 'updated' END,
                     CASE WHEN leaves THEN old_data ELSE data END, at_time, owner)::argus.alert_events
          FROM touched WHERE alert IS NOT NULL
          UNION ALL
          SELECT ROW(0, alert, name, 'raised', data, at_time, owner)::argus.alert_events FROM arrived WHERE NOT silent),
    -- Counting a whole result is slow, so it is done about ten times while one grows to the limit.
    (SELECT a.profile FROM arrived a WHERE NOT is_queued GROUP BY a.profile
     HAVING CASE WHEN count(*) > random() * most / 10
                 THEN count(*) - (SELECT count(*) FROM touched WHERE leaves)
                      + (SELECT count(*) FROM argus_private.matches m WHERE m.profile = a.profile) > most END LIMIT 1),
    array_agg(profile), (array_agg(key))[1]
  INTO events, overgrown, doubled, doubled_key
  FROM by_key WHERE is_doubled;

  IF overgrown IS NOT NULL THEN
    PERFORM argus_private.refuse_matches(overgrown);
  ELSIF doubled IS NOT NULL AND is_queued THEN
    -- Computing them afresh fails them if the key is still doubled, and otherwise raises what was left out here.
    INSERT INTO argus_private.revisions (profile_id, step, cause) SELECT DISTINCT unnest(doubled), 0, 'limit';
  ELSIF doubled IS NOT NULL THEN
    PERFORM argus_private.refuse_key(doubled[1], doubled_key);
  END IF;

  IF events <> '{}' THEN
    -- The engine's other commits need not wait for the disk, since a step that is lost is taken again.
    SET LOCAL synchronous_commit TO DEFAULT;
    LOCK TABLE argus_private.event_order IN EXCLUSIVE MODE;
    INSERT INTO argus.alert_events (alert_id, profile, kind, data, at, owner)
    SELECT alert_id, profile, kind, data, at, owner FROM unnest(events);
    PERFORM pg_notify('argus_alerts', '');
  END IF;
END
$$;
