-- Records a round's attempts, and what they say of the destination. That is ignored if it has been edited since
-- `revision`.
CREATE OR REPLACE FUNCTION argus_private.record_round(
  destination_name text, revision text, outcomes json, fault text, pause_ms float8, is_gone boolean) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off
SET enable_mergejoin = off AS $$
DECLARE
  attempts_kept constant integer := 20;
  moment constant timestamptz := clock_timestamp();
  is_current constant boolean := EXISTS (
    SELECT FROM argus.destinations WHERE name = destination_name AND xmin::text = revision);
  ids constant bigint[] := ARRAY(SELECT delivery FROM json_to_recordset(outcomes) AS o (delivery bigint));
  freed bigint[];
  worn bigint[];
BEGIN
  UPDATE argus.destinations SET enabled = false WHERE is_gone AND is_current AND name = destination_name;
  UPDATE argus_private.routes SET
    error = fault,
    last_success = CASE WHEN fault IS NULL THEN moment ELSE last_success END,
    failures = CASE WHEN is_current AND pause_ms IS NOT NULL THEN failures + 1 ELSE 0 END,
    paused_until = CASE WHEN is_current THEN moment + pause_ms * interval '1 ms' END
  WHERE destination = destination_name;

  WITH tried AS (
    UPDATE argus.deliveries m SET
      attempts = m.attempts + 1,
      state = CASE WHEN o.error IS NULL THEN 'delivered' ELSE m.state END,
      delivered_at = CASE WHEN o.error IS NULL THEN moment END,
      due_at = CASE WHEN o.error IS NULL THEN NULL WHEN is_current THEN moment + o."retryMs" * interval '1 ms'
                    ELSE moment END
    FROM json_to_recordset(outcomes) AS o (
      delivery bigint, at float8, ms float8, status integer, error text, "retryMs" float8)
    WHERE m.id = ANY (ids) AND m.id = o.delivery AND m.delivered_at IS NULL
    RETURNING m.id, m.attempts, m.alert_id, m.owner, o.*),
  logged AS (
    INSERT INTO argus.delivery_attempts
    SELECT id, attempts, destination_name, to_timestamp(at / 1000), ms * interval '1 ms', status, error, owner
    FROM tried)
  SELECT array_agg(alert_id) FILTER (WHERE error IS NULL), array_agg(id) FILTER (WHERE attempts > attempts_kept)
  INTO freed, worn FROM tried;

  DELETE FROM argus.delivery_attempts a WHERE delivery_id = ANY (worn)
    AND attempt <= (SELECT attempts - attempts_kept FROM argus.deliveries WHERE id = a.delivery_id);
  PERFORM argus_private.free_next(destination_name, freed);
END
$$;
