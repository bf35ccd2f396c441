-- Creates the session's temporary schema ahead of time. If it were created and rolled back with each
-- profile's view, every cached plan in the session would be thrown away each time.
CREATE OR REPLACE FUNCTION argus_private.prepare_temp_schema() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF pg_my_temp_schema() = 0 AND has_database_privilege(current_database(), 'TEMPORARY') THEN
    CREATE TEMP VIEW argus_profile AS SELECT;
    DROP VIEW pg_temp.argus_profile;
  END IF;
END
$$;
