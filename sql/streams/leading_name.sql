-- The name of a query's leading table, as written: the first one in its FROM, or in the FROM of the subquery that comes
-- first there.
-- Only the engine can parse a stream, but capture must start with the stream's own commit.
CREATE OR REPLACE FUNCTION argus_private.leading_name(words text[]) RETURNS text[]
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  depth integer := 0;
  in_from boolean := false;
BEGIN
  IF words[1] IS DISTINCT FROM 'select' THEN
    RAISE invalid_object_definition USING MESSAGE = 'the query must be one SELECT',
      HINT = 'Begin it with SELECT. In place of WITH, use a subquery.';
  END IF;
  FOR i IN 2 .. cardinality(words) LOOP
    IF NOT in_from THEN
      depth := depth + CASE words[i] WHEN '(' THEN 1 WHEN ')' THEN -1 ELSE 0 END;
      in_from := depth = 0 AND words[i] = 'from' AND words[i - 1] NOT IN ('distinct', '.', 'as');
    ELSIF words[i] = 'select' THEN
      in_from := false;
    ELSIF words[i] NOT IN ('(', 'only') THEN
      EXIT WHEN words[i] !~ '^[^\d[:punct:]]|^["_]';
      RETURN parse_ident(CASE WHEN words[i + 1] = '.' THEN array_to_string(words[i : i + 2], '') ELSE words[i] END);
    END IF;
  END LOOP;
  RAISE invalid_object_definition USING MESSAGE = 'the query reads no table',
    HINT = 'Name the table whose new rows it takes, first in its FROM.';
END
$$;
