-- All that a courier needs for one round: its destination, the messages that are due, and how long it may rest if there
-- are none. NULL if the destination is gone or disabled. One that is failing gets a single message, to see whether it
-- is back.
CREATE OR REPLACE FUNCTION argus_private.next_round(destination_name text, max_messages integer) RETURNS json
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_sort = off AS $$
DECLARE
  max_bytes constant integer := 4194304;
  has_more constant boolean := argus_private.route(destination_name);
  moment constant timestamptz := clock_timestamp();
BEGIN
  RETURN (
    SELECT json_build_object(
      'target', argus_private.target_of(d), 'revision', d.xmin::text, 'failures', r.failures,
      'isPaused', (r.paused_until > moment) IS TRUE,
      'restMs', CASE WHEN has_more THEN 0 ELSE 1000 * extract(epoch FROM least(
        (SELECT greatest(due_at, r.paused_until) FROM argus.deliveries
         WHERE destination = d.name AND due_at IS NOT NULL ORDER BY due_at LIMIT 1),
        (SELECT due FROM argus_private.due_notices(d.name, 'infinity', 1)),
        CASE WHEN r.paused_until > moment THEN r.paused_until END,
        moment + interval '1 hour') - moment) END,
      'messages', ARRAY(
        SELECT json_build_object('delivery', id, 'id', message_id, 'attempts', attempts, 'body', body)
        FROM (SELECT *, sum(octet_length(body)) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
              FROM (SELECT id, message_id, attempts, body::text FROM argus.deliveries
                    WHERE destination = d.name AND due_at <= moment AND (r.paused_until > moment) IS NOT TRUE
                    ORDER BY due_at, id LIMIT CASE WHEN r.failures > 0 THEN 1 ELSE max_messages END) AS due) AS sized
        WHERE (bytes_before > max_bytes) IS NOT TRUE))
    FROM argus.destinations d JOIN argus_private.routes r ON r.destination = d.name
    WHERE d.name = destination_name AND d.enabled);
END
$$;
