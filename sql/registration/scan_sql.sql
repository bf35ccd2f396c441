-- The tokens of a statement, each with the places of its first and last characters. Names, strings and comments start
-- and end where PostgreSQL's scanner has them; operators and the parts of a number come a sign at a time.
-- A word is given in lower case, a quoted name with its quotes, and a string as one single quote.
-- What is never closed runs to the end. The engine has a twin of this function in lexer/tokens.ts.
--
-- No regular expression can match nested comments, and a position in a text is slow to reach. So the text is split into
-- runs of letters and digits, runs of blanks, and single signs, and the loop walks over those pieces.
CREATE OR REPLACE FUNCTION argus_private.scan_sql(statement text)
RETURNS TABLE (token text, first integer, last integer)
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path = pg_catalog, pg_temp AS $function$
DECLARE
  blanks constant text := E' \t\n\r\f\x0B';
  is_name constant text := $re$^[^\x01-\x40\x5B-\x5E\x60\x7B-\x7F]$re$;
  pieces text[];
  total integer;
  piece text;
  parts text[];
  written text;
  at integer := 1;
  -- The piece after the token.
  beyond integer;
  depth integer;
  delimiter text[];
  has_escapes boolean;
  -- Whether only blanks and line comments have followed the last string, and whether a line has ended among them.
  follows_string boolean := false;
  has_new_line boolean := false;
BEGIN
  pieces := ARRAY(
    SELECT hit[1] FROM regexp_matches(regexp_replace(statement COLLATE "C", $re$^\uFEFF$re$, ' '),
      $re$[^\x01-\x2F\x3A-\x40\x5B-\x5E\x60\x7B-\x7F]+|[ \t\f\v]+|.$re$, 'g') AS hit);
  total := cardinality(pieces);
  last := 0;
  WHILE at <= total LOOP
    piece := pieces[at];
    beyond := at + 1;
    token := NULL;
    IF strpos(blanks, left(piece, 1)) > 0 THEN
      has_new_line := has_new_line OR piece IN (E'\n', E'\r');
    ELSIF piece = '-' AND pieces[beyond] = '-' THEN
      WHILE pieces[beyond] NOT IN (E'\n', E'\r') LOOP
        beyond := beyond + 1;
      END LOOP;
    ELSIF piece = '/' AND pieces[beyond] = '*' THEN
      follows_string := false;
      depth := 1;
      beyond := at + 2;
      WHILE depth > 0 AND beyond <= total LOOP
        IF pieces[beyond] || pieces[beyond + 1] IN ('/*', '*/') THEN
          depth := depth + CASE pieces[beyond] WHEN '/' THEN 1 ELSE -1 END;
          beyond := beyond + 1;
        END IF;
        beyond := beyond + 1;
      END LOOP;
    ELSIF piece IN ('''', '"') OR (piece IN ('e', 'E') AND pieces[beyond] = '''') THEN
      token := CASE piece WHEN '"' THEN '"' ELSE '''' END;
      -- A string that goes on after a line break keeps its escapes.
      has_escapes := piece <> token OR (token = '''' AND follows_string AND has_new_line AND has_escapes);
      beyond := beyond + (piece <> token)::integer;
      WHILE pieces[beyond] <> token OR pieces[beyond + 1] = token LOOP
        beyond := beyond + 1 + (pieces[beyond] = token OR (has_escapes AND pieces[beyond] = E'\\'))::integer;
      END LOOP;
      beyond := beyond + 1;
    ELSIF piece = '$' AND (pieces[beyond] = '$' OR (pieces[beyond + 1] = '$' AND pieces[beyond] ~ is_name)) THEN
      token := '''';
      delimiter := CASE pieces[beyond] WHEN '$' THEN '{$,$}' ELSE ARRAY['$', pieces[beyond], '$'] END;
      beyond := at + cardinality(delimiter);
      WHILE beyond <= total AND (pieces[beyond] = '$' AND pieces[beyond + 1] = delimiter[2]
                                 AND pieces[beyond + cardinality(delimiter) - 1] = '$') IS NOT TRUE LOOP
        beyond := beyond + 1;
      END LOOP;
      beyond := beyond + cardinality(delimiter);
    ELSE
      token := piece;
      -- A dollar sign in a name is part of it.
      IF pieces[beyond] = '$' AND piece ~ is_name THEN
        WHILE pieces[beyond] = '$' OR pieces[beyond] ~ is_name OR pieces[beyond] ~ '^[0-9]' LOOP
          beyond := beyond + 1;
        END LOOP;
      END IF;
    END IF;

    written := piece;
    IF beyond > at + 1 THEN
      -- A slice would copy the whole array.
      parts := '{}';
      FOR i IN at .. least(beyond - 1, total) LOOP
        parts := array_append(parts, pieces[i]);
      END LOOP;
      written := array_to_string(parts, '');
    END IF;
    first := last + 1;
    last := last + length(written);
    IF token IS NOT NULL THEN
      follows_string := token = '''' AND piece <> '$';
      has_new_line := false;
      token := CASE token WHEN '''' THEN token WHEN '"' THEN written ELSE lower(written COLLATE "C") END;
      RETURN NEXT;
    END IF;
    at := beyond;
  END LOOP;
END
$function$;

GRANT EXECUTE ON FUNCTION argus_private.scan_sql(text) TO PUBLIC;
