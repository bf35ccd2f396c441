-- The heartbeat is the leading engine's last query, so an idle engine need write nothing.
CREATE OR REPLACE FUNCTION argus_private.engine_health(
  OUT running boolean, OUT heartbeat timestamptz, OUT lag interval, OUT backlog_rows bigint, OUT log_bytes bigint,
  OUT state_bytes bigint,
  OUT active bigint, OUT pending bigint, OUT paused bigint, OUT failed bigint, OUT last_gap timestamptz,
  OUT undelivered bigint, OUT delivery_lag interval, OUT failing_destinations bigint, OUT unread_lag interval,
  OUT slowest_reader text,
  OUT active_streams bigint, OUT pending_streams bigint, OUT paused_streams bigint, OUT failed_streams bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  SELECT count(*) > 0, max(a.state_change) INTO running, heartbeat
  FROM pg_locks l JOIN pg_stat_activity a USING (pid)
  WHERE l.locktype = 'advisory' AND l.granted AND (l.classid, l.objid, l.objsubid) = (1095911251, 1, 2)
    AND a.datname = current_database();

  SELECT greatest(clock_timestamp() - min(waiting.at), '0'), coalesce(sum(waiting.rows), 0) INTO lag, backlog_rows
  FROM (SELECT c.at, c.rows FROM argus_private.changes c
        UNION ALL
        SELECT s.first_at, b.rows FROM argus_private.batches b JOIN argus_private.steps s USING (step)
        WHERE EXISTS (SELECT FROM argus_private.lanes l WHERE b.source = ANY (l.sources) AND l.step < b.step)
           OR EXISTS (SELECT FROM argus_private.feeds f
                      WHERE b.source = ANY (f.sources) AND f.step < b.step)) AS waiting;

  SELECT coalesce(sum(pg_total_relation_size(oid)) FILTER (WHERE relname ~ '^log_\d+$'), 0),
         coalesce(sum(pg_total_relation_size(oid)) FILTER (WHERE relname ~ '^state_\d+_\d+$'
                                                           OR relname = 'feed_chunks'), 0)
  INTO log_bytes, state_bytes FROM pg_class WHERE relnamespace = 'argus_private'::regnamespace AND relkind = 'r';

  SELECT count(*) FILTER (WHERE state = 'active'), count(*) FILTER (WHERE state = 'pending'),
         count(*) FILTER (WHERE state = 'paused'), count(*) FILTER (WHERE state = 'failed')
  INTO active, pending, paused, failed FROM argus.profile_status;
  SELECT count(*) FILTER (WHERE state = 'active'), count(*) FILTER (WHERE state = 'pending'),
         count(*) FILTER (WHERE state = 'paused'), count(*) FILTER (WHERE state = 'failed')
  INTO active_streams, pending_streams, paused_streams, failed_streams FROM argus.stream_status;
  SELECT e.last_gap INTO last_gap FROM argus_private.engine e;

  -- An error outlasts the 410 that disables a destination.
  SELECT coalesce(sum(d.pending), 0), greatest(clock_timestamp() - min(d.oldest_pending), '0'),
         count(*) FILTER (WHERE d.state = 'failing' OR d.error IS NOT NULL)
  INTO undelivered, delivery_lag, failing_destinations FROM argus.destination_status d;

  SELECT greatest(clock_timestamp() - since, '0'), CASE WHEN since IS NOT NULL THEN reader END
  INTO unread_lag, slowest_reader
  FROM (SELECT 'consumer ' || name, position FROM argus.consumers
        UNION ALL SELECT 'destination ' || destination, position FROM argus_private.routes
        ORDER BY 2, 1 LIMIT 1) AS slowest (reader, position)
  RIGHT JOIN argus_private.unread_since(argus_private.read_by_all()) AS since ON true;
END
$$;
