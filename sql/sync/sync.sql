-- Takes a ticket and waits until the engine has served it. Both are sequences, which are seen at
-- once and outside any snapshot, so this needs no COMMIT and works inside a transaction block.
CREATE OR REPLACE PROCEDURE argus.sync(timeout interval DEFAULT '1 minute')
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  grace constant interval := '2 seconds';
  started constant timestamptz := clock_timestamp();
  own_xid constant text := pg_current_xact_id_if_assigned();
  asked regclass;
  done regclass;
  ticket bigint;
  waited interval;
  next_look interval := '50 milliseconds';
  engine_seen interval := '0';
  engine_leads boolean;
BEGIN
  IF timeout IS NULL OR timeout <= '0' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'argus.sync needs a positive timeout';
  END IF;
  IF current_setting('transaction_isolation') NOT IN ('read committed', 'read uncommitted') THEN
    RAISE invalid_transaction_state USING
      MESSAGE = 'argus.sync cannot be called in a transaction that holds one snapshot, which would hide the new alerts',
      HINT = 'Call it outside the transaction, or at isolation level READ COMMITTED.';
  END IF;
  -- Taking a ticket sometimes assigns a transaction id, which does not by itself mean that the transaction wrote.
  IF own_xid IS NOT NULL AND (own_xid IS DISTINCT FROM current_setting('argus.sync_xid', true) OR EXISTS (
    SELECT FROM pg_locks l JOIN pg_class c ON c.oid = l.relation
    WHERE l.pid = pg_backend_pid() AND l.mode <> 'AccessShareLock' AND c.relkind <> 'S'))
  THEN
    RAISE invalid_transaction_state USING
      MESSAGE =
        'argus.sync cannot be called in a transaction that has written: the engine cannot see uncommitted changes',
      HINT = 'COMMIT first. Statements sent in one string share a transaction, so send the CALL on its own.';
  END IF;

  -- The caller cannot name anything in the private schema.
  SELECT a.oid, d.oid INTO asked, done
  FROM pg_namespace n JOIN pg_class a ON a.relnamespace = n.oid JOIN pg_class d ON d.relnamespace = n.oid
  WHERE n.nspname = 'argus_private' AND a.relname = 'sync_asked' AND d.relname = 'sync_done';
  ticket := nextval(asked);
  PERFORM set_config('argus.sync_xid', coalesce(pg_current_xact_id_if_assigned()::text, ''), true);

  WHILE pg_sequence_last_value(done) < ticket LOOP
    waited := clock_timestamp() - started;
    IF waited >= least(next_look, timeout) THEN
      next_look := waited + interval '250 milliseconds';
      engine_leads := EXISTS (
        SELECT FROM pg_locks
        WHERE locktype = 'advisory' AND granted AND (classid, objid, objsubid) = (1095911251, 1, 2)
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database()));
      IF engine_leads THEN
        engine_seen := waited;
      ELSIF waited >= least(engine_seen + grace, timeout) THEN
        RAISE object_not_in_prerequisite_state USING
          MESSAGE = 'argus.sync: no engine is running on this database',
          HINT = 'Start one with "argus run". It will catch up with the changes made meanwhile.';
      END IF;
      IF waited >= timeout THEN
        RAISE query_canceled USING
          MESSAGE = format('argus.sync timed out: the engine did not catch up within the timeout of %s', timeout),
          HINT = 'See argus.health for its lag, or allow longer: CALL argus.sync(''10 minutes'').';
      END IF;
    END IF;
    PERFORM pg_sleep(least(greatest(extract(epoch FROM waited) / 100, 0.001), 0.05));
  END LOOP;
END
$$;

-- It runs with the caller's rights, and only a role with USAGE on the schema argus can call it.
GRANT EXECUTE ON PROCEDURE argus.sync(interval) TO PUBLIC;
GRANT USAGE ON SEQUENCE argus_private.sync_asked TO PUBLIC;
GRANT SELECT ON SEQUENCE argus_private.sync_done TO PUBLIC;
