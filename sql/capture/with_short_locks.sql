-- Runs a statement that locks users' tables. Their writers queue behind anyone who waits for such a
-- lock, so each attempt waits only briefly, and a failed one lets go of every lock that it took.
CREATE OR REPLACE FUNCTION argus_private.with_short_locks(statement text, tables text) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '100ms' SET client_min_messages = warning AS $$
DECLARE
  deadline constant timestamptz := clock_timestamp() + interval '3 seconds';
BEGIN
  LOOP
    BEGIN
      EXECUTE statement;
      RETURN;
    EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
      IF clock_timestamp() > deadline THEN
        RAISE lock_not_available USING
          MESSAGE = format('Argus could not lock %s to change its capture: another transaction is using it', tables),
          HINT = 'Try again when that transaction has ended. '
                 'argus.watch starts capture ahead of time, so that registering a profile needs no lock.';
      END IF;
    END;
    PERFORM pg_sleep(0.1 + random() / 10);
  END LOOP;
END
$$;
