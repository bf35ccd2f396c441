-- Applies changes in profiles' results to their matches and alerts. `moment` is the step that the changes lead to.
-- Changes are netted by key. A weight of 0 only offers new data. Unless `due`, a timer profile's changes are put by.
CREATE OR REPLACE FUNCTION argus_private.settle(changes argus_private.match[], moment bigint, due boolean) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
DECLARE
  at_time constant timestamptz := clock_timestamp();
  most constant integer := (SELECT max_alerts_per_step FROM argus.settings);
  events argus.alert_events[];
  stormy bigint;
  doubled text[];
BEGIN
  WITH by_data AS (
    SELECT c.profile, c.key, c.data, sum(c.w) AS w, bool_or(c.w = 0) AS offered, max(c.ordinality) FILTER (WHERE c.w >= 0) AS latest
    FROM unnest(changes) WITH ORDINALITY AS c GROUP BY 1, 2, 3),
  by_key AS (
    SELECT profile, key, sum(w) AS w, (array_agg(data ORDER BY latest DESC) FILTER (WHERE w > 0 OR offered))[1] AS data
    FROM by_data WHERE w <> 0 OR offered GROUP BY 1, 2),
  known AS (
    SELECT c.*, jsonb_hash_extended(c.key, 0) AS hash, r.name, r.owner, r.unique_key, (moment <= r.silent_until) IS TRUE AS silent,
           r.every IS NOT NULL AND NOT due AND (moment <= r.silent_until) IS NOT TRUE AS waits
    FROM by_key c, LATERAL (SELECT * FROM argus_private.runs r WHERE r.id = c.profile OFFSET 0) AS r),
  put_by AS (INSERT INTO argus_private.deferred (profile, key, data, w) SELECT profile, key, data, w FROM known WHERE waits),
  -- Of several copies, one with an alert leaves first. Copies share their data, so the first shows whether it has changed.
  touched AS (
    SELECT c.*, m.tid, m.alert, m.old_data, m.n <= -c.w AS leaves
    FROM known c, LATERAL (
      SELECT m.ctid AS tid, m.alert, m.data AS old_data, row_number() OVER () AS n
      FROM (SELECT m.ctid, m.* FROM argus_private.matches m WHERE m.profile = c.profile AND m.hash = c.hash AND m.key = c.key ORDER BY m.alert
            LIMIT CASE WHEN c.data <> (SELECT f.data FROM argus_private.matches f WHERE f.profile = c.profile AND f.hash = c.hash AND f.key = c.key ORDER BY f.alert LIMIT 1)
                       THEN NULL ELSE greatest(-c.w, 0) END) AS m) AS m
    WHERE NOT c.waits),
  arrived AS (
    SELECT c.*, CASE WHEN NOT c.silent THEN nextval('argus_private.alert_id') END AS alert FROM known c, generate_series(1, c.w::integer) WHERE NOT c.waits),
  left_result AS (DELETE FROM argus_private.matches WHERE ctid = ANY (ARRAY(SELECT tid FROM touched WHERE leaves))),
  changed AS (UPDATE argus_private.matches m SET data = t.data FROM touched t WHERE m.ctid = t.tid AND NOT t.leaves AND t.alert IS NOT NULL),
  added AS (INSERT INTO argus_private.matches SELECT profile, hash, key, alert, CASE WHEN NOT silent THEN data END FROM arrived),
  mended AS (
    UPDATE argus.alerts a SET data = CASE WHEN t.leaves THEN a.data ELSE t.data END, updated_at = at_time, resolved_at = CASE WHEN t.leaves THEN at_time END
    FROM touched t WHERE a.id = t.alert),
  raised AS (INSERT INTO argus.alerts SELECT alert, name, data, at_time, at_time, NULL, owner FROM arrived WHERE NOT silent)
  SELECT
    ARRAY(SELECT ROW(0, alert, name, CASE WHEN leaves THEN 'resolved' ELSE 'updated' END, CASE WHEN leaves THEN old_data ELSE data END, at_time, owner)::argus.alert_events
          FROM touched WHERE alert IS NOT NULL
          UNION ALL
          SELECT ROW(0, alert, name, 'raised', data, at_time, owner)::argus.alert_events FROM arrived WHERE NOT silent),
    (SELECT profile FROM arrived WHERE NOT silent GROUP BY profile HAVING count(*) > most LIMIT 1),
    (SELECT ARRAY[c.profile::text, c.key::text] FROM known c
     WHERE c.unique_key AND NOT c.waits AND c.w > 0
       AND c.w + (SELECT count(*) FROM argus_private.matches m WHERE m.profile = c.profile AND m.hash = c.hash AND m.key = c.key) > 1 LIMIT 1)
  INTO events, stormy, doubled;

  IF stormy IS NOT NULL THEN
    RAISE SQLSTATE 'AR001' USING DETAIL = stormy,
      MESSAGE = format('it would raise more than %s alerts in one step; narrow the query, or raise max_alerts_per_step in argus.settings', most);
  ELSIF doubled IS NOT NULL THEN
    RAISE SQLSTATE 'AR001' USING DETAIL = doubled[1],
      MESSAGE = format('duplicate key: two rows have the key %s; add a column to the key, or leave it NULL', left(doubled[2], 200));
  END IF;

  IF events <> '{}' THEN
    -- The engine's other commits need not wait for the disk, since a step that is lost is taken again.
    SET LOCAL synchronous_commit TO DEFAULT;
    LOCK TABLE argus_private.event_order IN EXCLUSIVE MODE;
    INSERT INTO argus.alert_events (alert_id, profile, kind, data, at, owner) SELECT alert_id, profile, kind, data, at, owner FROM unnest(events);
    PERFORM pg_notify('argus_alerts', '');
  END IF;
END
$$;
