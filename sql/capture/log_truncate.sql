-- Logs the rows of one table that is about to be truncated as deletes, and returns their number.
-- Where that would be costly or inexact it logs a gap: an old snapshot or row security hides rows.
-- The cost is accepted for a profile that the engine has not yet started, which needs the rows to tell old from
-- new. Another role's table is never read: planning alone would run the functions in its index expressions, with the
-- installer's rights.
CREATE OR REPLACE FUNCTION argus_private.log_truncate(source integer, columns jsonb, member regclass, change_id bigint)
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  small constant bigint := 8 * 1024 * 1024;
  size constant bigint := pg_table_size(member);
  logged bigint;
BEGIN
  IF current_setting('transaction_isolation') = 'read committed' AND has_table_privilege(member, 'SELECT')
     AND NOT row_security_active(member) AND size <= pg_sequence_last_value('argus_private.max_backlog')
     AND argus_private.has_installers_rights((SELECT relowner FROM pg_class WHERE oid = member))
  THEN
    IF size <= small OR EXISTS (SELECT FROM argus_private.edits) THEN
      -- ONLY, since each partition's own trigger fires too.
      EXECUTE argus_private.log_statement(source, columns, '$1', 'ONLY ' || member::text, NULL)
        INTO logged USING change_id;
      RETURN logged;
    END IF;
  END IF;
  PERFORM argus_private.log_gap(source);
  RETURN NULL;
END
$$;
