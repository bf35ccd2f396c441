-- The numbers that follow a label in a parse tree's text. pg_depend would be neater, but leaves out
-- everything built in. No name can pass for a label, since the tree escapes the spaces in names.
-- Splitting is several times faster here than a regular expression.
CREATE OR REPLACE FUNCTION argus_private.numbers_after(label text, tree text) RETURNS oid[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  piece text;
  numbers oid[] := '{}';
BEGIN
  FOREACH piece IN ARRAY (string_to_array(tree, label))[2:] LOOP
    piece := split_part(left(piece, 11), ' ', 1);
    IF piece <> '' AND ltrim(piece, '0123456789') = '' THEN
      IF piece::oid <> ALL (numbers) THEN
        numbers := numbers || piece::oid;
      END IF;
    END IF;
  END LOOP;
  RETURN numbers;
END
$$;
