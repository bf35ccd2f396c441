-- Replaces this transaction's notes, which are the only ones that it can see, with a single one.
-- The table's statistics always say that it is empty, so the planner is forced to use the index.
CREATE OR REPLACE FUNCTION argus_private.merge_notes(note bigint) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
  IF EXISTS (SELECT FROM argus_private.uncommitted_edits WHERE id = note) THEN
    WITH notes AS (DELETE FROM argus_private.uncommitted_edits WHERE NOT merged RETURNING *)
    INSERT INTO argus_private.uncommitted_edits (touched, redefined, merged)
    VALUES (ARRAY(SELECT DISTINCT unnest(touched) FROM notes), ARRAY(SELECT DISTINCT unnest(redefined) FROM notes),
            true);
  END IF;
END
$$;
