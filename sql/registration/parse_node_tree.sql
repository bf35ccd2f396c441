-- Parses the text of a pg_node_tree. Gives a row for each node, children before their parent.
-- Nodes of the `omitted` kinds get no row, though their children do.
-- pg_depend cannot stand in for this, since it leaves out everything that is built in.
--
-- `fields` maps each label, such as ':relid', to its value. A child node, or a list of them, is given as '{}', and any
-- other list as '(a,b,c)'. A constant's bytes are left out, and a name keeps its escapes.
--
-- The tokens are those of PostgreSQL's pg_strtok: blanks end a token, each of ( ) { } is a token, and a backslash makes
-- the next character ordinary. Escaped characters are first spelled as letters, so every bracket and blank that is left
-- is structure. Labels and values are then told apart by position, since a name can look just like a label.
-- The main loop goes from brace to brace, because a loop over single tokens would take several times as long.
CREATE OR REPLACE FUNCTION argus_private.parse_node_tree(tree text, omitted text[] DEFAULT '{}')
RETURNS TABLE (kind text, fields jsonb)
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  spelling text[];
  piece text;
  part text;
  -- The own text so far of the innermost open node, and of those around it. It is NULL for an omitted one.
  body text;
  outer_bodies text[];
  depth integer := 0;
  parts text[];
  open_lists integer;
BEGIN
  IF strpos(tree, E'\\') > 0 THEN
    -- The escaped backslash must come first.
    FOREACH spelling SLICE 1 IN ARRAY ARRAY[
      [E'\\', 'b'], [' ', 's'], [E'\t', 't'], [E'\n', 'n'], ['(', 'p'], [')', 'q'], ['{', 'o'], ['}', 'c']]
    LOOP
      tree := replace(tree, E'\\' || spelling[1], E'\\' || spelling[2]);
    END LOOP;
  END IF;

  -- Each piece is an opening brace with the text after it, or else the text after a closing brace.
  FOREACH piece IN ARRAY (string_to_array(replace(tree, '{', '}{'), '}'))[2:] LOOP
    IF piece ^@ '{' THEN
      depth := depth + 1;
      outer_bodies[depth] := body;
      body := CASE WHEN ltrim(split_part(piece, ' ', 1), '{') <> ALL (omitted) THEN piece END;
      CONTINUE;
    END IF;

    IF body IS NOT NULL THEN
      kind := ltrim(split_part(body, ' ', 1), '{');
      body := CASE kind WHEN 'CONST' THEN split_part(body, ' :constvalue ', 1) ELSE replace(body, '({})', '{}') END;
      -- Each list becomes one token. An empty set already is one.
      IF strpos(replace(body, '(b)', ''), '(') > 0 THEN
        parts := string_to_array(replace(replace(body, '(', E'\t('), ')', E')\t'), E'\t');
        body := '';
        open_lists := 0;
        FOREACH part IN ARRAY parts LOOP
          open_lists := open_lists + (part ^@ '(')::integer;
          body := body || CASE WHEN open_lists > 0 THEN replace(part, ' ', ',') ELSE part END;
          open_lists := open_lists - (strpos(part, ')') > 0)::integer;
        END LOOP;
      END IF;
      fields := jsonb_object((string_to_array(body, ' '))[2:]);
      RETURN NEXT;
    END IF;

    -- What only separates the nodes of a list, or the rows of a VALUES, is not kept: a long list would be quadratic.
    body := outer_bodies[depth] || CASE WHEN piece = ' ' OR piece = ') (' THEN '' ELSE '{}' || piece END;
    depth := depth - 1;
  END LOOP;

  IF depth <> 0 THEN
    RAISE data_corrupted USING MESSAGE = 'the braces of a parse tree do not match';
  END IF;
END
$$;
