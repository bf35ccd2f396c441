-- Removes a source's triggers, functions and log, unless its table still exists and is pinned or
-- read by a profile. Returns whether the source is gone.
CREATE OR REPLACE FUNCTION argus_private.release(source integer) RETURNS boolean
LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET quote_all_identifiers = off AS $$
BEGIN
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    RAISE invalid_transaction_state USING
      MESSAGE = 'Argus can stop watching a table only at isolation level READ COMMITTED: '
                'an older snapshot may hide a profile that reads it';
  END IF;
  PERFORM argus_private.with_short_locks(format('SELECT argus_private.drop_source(%s)', source), relation::text)
  FROM argus_private.sources WHERE id = source;
  RETURN NOT EXISTS (SELECT FROM argus_private.sources WHERE id = source);
END
$$;
