-- Refuses 'now', 'today' and the like where they are read as a time, which happens once, at parsing.
-- Only PostgreSQL knows a literal's type, so each such word is garbled in turn: if that makes an
-- invalid date, the word was one. As text, in a name or in a comment, it passes.
CREATE OR REPLACE FUNCTION argus_private.refuse_frozen_literals(
  gateway text, who regrole, query text, context jsonb, registering boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  pattern constant text := '(?<![a-z_])(?:now|today|tomorrow|yesterday)(?![a-z_]|\s*\(\s*\))';
  pieces constant text[] := regexp_split_to_array(query, pattern, 'i');
  word text;
  piece integer := 0;
  place integer := 1;
BEGIN
  FOR word IN SELECT hit[1] FROM regexp_matches(query, pattern, 'gi') AS hit LOOP
    piece := piece + 1;
    place := place + length(pieces[piece]);
    BEGIN
      PERFORM argus_private.describe_query(
        overlay(query PLACING 'zzz' FROM place), gateway, who, context, registering, vet => false);
    EXCEPTION
      WHEN invalid_datetime_format THEN
        RAISE invalid_object_definition USING
          MESSAGE = format('the literal %L would freeze at the time of registration', word),
          HINT = 'Use now() or current_date, which follow the clock.';
      WHEN OTHERS THEN
        NULL;
    END;
    place := place + length(word);
  END LOOP;
END
$$;
