-- Parses the text of a pg_node_tree. Gives a row for each node, children before their parent; `id` counts the nodes in
-- the order in which they open. Nodes of the `omitted` kinds get no row, though their children do.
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
RETURNS TABLE (id integer, parent integer, kind text, fields jsonb)
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  spelling text[];
  piece text;
  part text;
  opened integer := 0;
  -- The nodes that are open, outermost first: their ids, and their own text so far.
  depth integer := 0;
  ids integer[];
  bodies text[];
  body text;
  open_lists integer;
  tokens text[];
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
      opened := opened + 1;
      ids[depth] := opened;
      bodies[depth] := piece;
      CONTINUE;
    END IF;

    body := bodies[depth];
    kind := ltrim(split_part(body, ' ', 1), '{');
    IF kind <> ALL (omitted) THEN
      IF kind = 'CONST' THEN
        body := split_part(body, ' :constvalue ', 1);
      END IF;
      body := replace(body, '({})', '{}');
      tokens := string_to_array(body, ' ');
      IF strpos(body, '(') > 0 THEN
        -- Each list becomes one token.
        tokens := '{}';
        open_lists := 0;
        FOREACH part IN ARRAY string_to_array(body, ' ') LOOP
          IF open_lists = 0 THEN
            tokens := tokens || part;
          ELSE
            tokens[cardinality(tokens)] := tokens[cardinality(tokens)] || ',' || part;
          END IF;
          open_lists := open_lists + octet_length(rtrim(part, ')')) - octet_length(ltrim(part, '('));
        END LOOP;
      END IF;
      id := ids[depth];
      parent := ids[depth - 1];
      fields := jsonb_object(tokens[2:]);
      RETURN NEXT;
    END IF;

    depth := depth - 1;
    -- What only separates the nodes of a list, or the rows of a VALUES, is not kept: a long list would be quadratic.
    IF piece <> ' ' AND piece <> ') (' THEN
      bodies[depth] := bodies[depth] || '{}' || piece;
    END IF;
  END LOOP;

  IF depth <> 0 THEN
    RAISE data_corrupted USING MESSAGE = 'the braces of a parse tree do not match';
  END IF;
END
$$;
