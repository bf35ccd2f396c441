-- Whether a source's rows may have changed unseen, or have a new meaning, between two of its marks.
--
-- ALTER COLUMN TYPE and SET EXPRESSION change values and fire no trigger. They write both a new file and the column's
-- catalog rows. A new file alone comes of TRUNCATE, which is captured, or of VACUUM FULL, which changes no value.
CREATE OR REPLACE FUNCTION argus_private.needs_recomputing(old_mark text, new_mark text) RETURNS boolean
LANGUAGE sql IMMUTABLE AS $$
  SELECT split_part(old_mark, ' ', 1) <> split_part(new_mark, ' ', 1)
    OR (split_part(old_mark, ' ', 2) <> split_part(new_mark, ' ', 2)
        AND split_part(old_mark, ' ', 3) <> split_part(new_mark, ' ', 3));
$$;
