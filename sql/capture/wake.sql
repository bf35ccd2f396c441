-- Wakes a sleeping engine. NOTIFY makes commits queue for one lock, so only the first writer to find
-- the engine asleep sends it. It also fails PREPARE TRANSACTION, and any commit once its queue is
-- full; in those cases, and if this transaction rolls back, the engine's own polling finds the work.
CREATE OR REPLACE FUNCTION argus_private.wake() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF pg_sequence_last_value('argus_private.asleep') = 1 THEN
    PERFORM setval('argus_private.asleep', 0);
    IF current_setting('max_prepared_transactions') = '0' AND pg_notification_queue_usage() < 0.5 THEN
      PERFORM pg_notify('argus_wake', '');
    END IF;
  END IF;
END
$$;
