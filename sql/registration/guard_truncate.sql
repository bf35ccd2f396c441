-- TRUNCATE ignores row security and snapshots alike, so it would remove profiles that its user may not
-- touch, or that note_edits cannot see.
CREATE OR REPLACE FUNCTION argus_private.guard_truncate() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF row_security_active(TG_RELID) THEN
    RAISE insufficient_privilege USING
      MESSAGE = 'only the role that installed Argus may truncate argus.profiles',
      HINT = 'DELETE FROM argus.profiles removes your own.';
  ELSIF current_setting('transaction_isolation') <> 'read committed' THEN
    RAISE invalid_transaction_state USING
      MESSAGE = 'argus.profiles can be truncated only at isolation level READ COMMITTED',
      HINT = 'Use DELETE FROM argus.profiles.';
  END IF;
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER guard_truncate BEFORE TRUNCATE ON argus.profiles
EXECUTE FUNCTION argus_private.guard_truncate();
ALTER TABLE argus.profiles ENABLE ALWAYS TRIGGER guard_truncate;
