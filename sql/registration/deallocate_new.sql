-- PREPARE is not undone by a rollback, so an owner's code could put its own SQL under a name that the
-- session will later run with other rights. Drops every statement that is not in `known`.
CREATE OR REPLACE FUNCTION argus_private.deallocate_new(known text[]) RETURNS void
LANGUAGE plpgsql STRICT AS $$
DECLARE
  planted text;
BEGIN
  FOR planted IN SELECT name FROM pg_prepared_statements WHERE from_sql AND name || ' ' || statement <> ALL (known) LOOP
    EXECUTE format('DEALLOCATE %I', planted);
  END LOOP;
END
$$;
