-- What registration needs to know of a pg_node_tree. A key is left out if there is nothing to list.
--   kinds          the kinds of node in it, but for the plain ones below
--   relations      the tables and views that it names, in order
--   only           those of them that it reads without their children
--   selected       for each mention of a relation, {relation, columns}: the columns that need the right to select
--   functions      the functions that it calls, including aggregates and those behind operators
--   keywords       the numbers of the keywords, such as current_date, that stand for a value
--   whole_rows     the types of the rows that it reads whole
--   system_column  true if it reads one, such as ctid
CREATE OR REPLACE FUNCTION argus_private.contents_of_tree(tree text) RETURNS jsonb
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  -- What the tree adds to a column's number in a set of columns. Column 0 is the whole row.
  shift constant integer := 7;
  -- Common nodes that say nothing of the above. Leaving them out saves time.
  plain constant text[] := '{
    ALIAS, ARRAY, ARRAYEXPR, BOOLEXPR, CONST, FROMEXPR, JOINEXPR, QUERY, RANGETBLREF, RELABELTYPE, TARGETENTRY}';
  kind text;
  fields jsonb;
  kinds text[];
  relations bigint[];
  childless bigint[];
  selected jsonb[];
  functions bigint[];
  keywords integer[];
  whole_rows bigint[];
  system_column boolean;
  id bigint;
BEGIN
  FOR kind, fields IN SELECT n.kind, n.fields FROM argus_private.parse_node_tree(tree, plain) n LOOP
    IF array_position(kinds, kind) IS NULL THEN
      kinds := kinds || kind;
    END IF;

    IF kind = 'VAR' THEN
      IF fields ->> ':varattno' = '0' THEN
        whole_rows := whole_rows || (fields ->> ':vartype')::bigint;
      ELSIF fields ->> ':varattno' ^@ '-' THEN
        system_column := true;
      END IF;
    ELSIF fields ?| '{:funcid, :opfuncid, :aggfnoid, :winfnoid}' THEN
      id := coalesce(fields ->> ':opfuncid', fields ->> ':funcid', fields ->> ':aggfnoid', fields ->> ':winfnoid');
      IF id <> 0 AND array_position(functions, id) IS NULL THEN
        functions := functions || id;
      END IF;
    ELSIF fields ? ':opnos' THEN
      -- A comparison of rows names its operators, but not their functions.
      functions := functions || ARRAY(
        SELECT oprcode::oid::bigint FROM pg_operator
        WHERE oid = ANY (string_to_array(btrim(fields ->> ':opnos', '(o,)'), ',')::oid[]));
    ELSIF kind = 'SQLVALUEFUNCTION' THEN
      keywords := keywords || (fields ->> ':op')::integer;
    ELSIF fields ->> ':relid' <> '0' THEN
      id := fields ->> ':relid';
      -- From PostgreSQL 16 on, the rights that a relation needs are in a node of their own.
      IF kind <> 'RTEPERMISSIONINFO' THEN
        relations := relations || id;
        IF fields ->> ':inh' = 'false' THEN
          childless := childless || id;
        END IF;
      END IF;
      IF fields ? ':selectedCols' THEN
        selected := selected || jsonb_build_object('relation', id, 'columns', ARRAY(
          SELECT n::integer - shift FROM string_to_table(btrim(fields ->> ':selectedCols', '(b,)'), ',') AS n));
      END IF;
    END IF;
  END LOOP;

  RETURN jsonb_strip_nulls(jsonb_build_object(
    'kinds', kinds, 'relations', relations, 'only', childless, 'selected', selected, 'functions', functions,
    'keywords', keywords, 'whole_rows', whole_rows, 'system_column', system_column));
END
$$;
