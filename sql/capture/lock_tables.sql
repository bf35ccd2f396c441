-- Waits until no write to these tables is in flight, and keeps new ones out.
--
-- Autovacuum gives way only to someone who has waited for deadlock_timeout, far longer than writers
-- may queue. So the first lock is one that conflicts with vacuum but not with writers.
-- Without the right to lock a table, we only keep its columns from changing, and CREATE TRIGGER takes the real lock.
CREATE OR REPLACE FUNCTION argus_private.lock_tables(relations regclass[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  short_wait constant text := current_setting('lock_timeout');
  long_wait constant integer :=
    least(1000 * extract(epoch FROM current_setting('deadlock_timeout')::interval) + 300, 2500);
  lockable text;
  readable text;
BEGIN
  SELECT string_agg(r::text, ', ' ORDER BY r) FILTER (WHERE has_table_privilege(r, 'UPDATE, DELETE, TRUNCATE')),
         string_agg(r::text, ', ' ORDER BY r)
  INTO lockable, readable FROM unnest(relations) AS r;

  EXECUTE format('LOCK %s IN ACCESS SHARE MODE', readable);
  IF lockable IS NOT NULL THEN
    PERFORM set_config('lock_timeout', long_wait::text, true);
    EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE', lockable);
    PERFORM set_config('lock_timeout', short_wait, true);
    EXECUTE format('LOCK %s IN SHARE ROW EXCLUSIVE MODE', lockable);
  END IF;
END
$$;
