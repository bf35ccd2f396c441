-- Makes sure of capture on several tables. They are locked in one attempt, so that the writers of
-- one never wait while we try again for another.
CREATE OR REPLACE FUNCTION argus_private.capture_all(relations regclass[], omit text[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SET quote_all_identifiers = off SET standard_conforming_strings = on SET jit = off AS $$
DECLARE
  target regclass;
  entry pg_class;
  unfit regclass[] := '{}';
BEGIN
  FOR target IN SELECT DISTINCT r FROM unnest(relations) AS r ORDER BY r LOOP
    SELECT * INTO entry FROM pg_class WHERE oid = target;
    IF NOT FOUND THEN
      RAISE undefined_table USING
        MESSAGE = format('Argus cannot watch the table with oid %s: it no longer exists', target::oid);
    ELSIF entry.relkind NOT IN ('r', 'p') OR entry.relpersistence = 't' THEN
      RAISE wrong_object_type USING
        MESSAGE = format('Argus cannot watch %s: it is not a permanent table', target),
        HINT = 'For a view, watch the tables that it reads.';
    ELSIF NOT argus_private.is_capturable(entry) THEN
      RAISE insufficient_privilege USING
        MESSAGE = format('Argus may not watch %s', target),
        HINT = format('It must be a table of your own, on which the role %I has SELECT and TRIGGER.', current_user);
    END IF;
    IF NOT argus_private.is_fit(target)
      OR EXISTS (SELECT FROM argus_private.sources WHERE relation = target AND omitted <> omit) THEN
      unfit := unfit || target;
    END IF;
  END LOOP;

  IF unfit <> '{}' THEN
    PERFORM argus_private.with_short_locks(
      format('SELECT argus_private.refit(%L, %L)', unfit::oid[], omit), array_to_string(unfit, ', '));
  END IF;
END
$$;
