-- Stops a source's logging once a table of its backlog has outgrown max_backlog. The flag is a
-- sequence, which every writer sees at once and none waits for; it counts as set once nextval has been called.
CREATE OR REPLACE FUNCTION argus_private.limit_backlog(source integer, backlog regclass) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF pg_table_size(backlog) > pg_sequence_last_value('argus_private.max_backlog') THEN
    PERFORM setval(format('argus_private.overflow_%s', source), 1);
  END IF;
END
$$;
