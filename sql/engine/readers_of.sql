-- The roles whose rights matter to a query that uses some objects: its owner, and the owners of the views among them.
CREATE OR REPLACE FUNCTION argus_private.readers_of(owner oid, names jsonb) RETURNS SETOF oid
LANGUAGE sql STABLE AS $$
  SELECT owner
  UNION
  SELECT c.relowner FROM jsonb_array_elements_text(names) AS other, parse_ident(other, false) AS parts, pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relname = parts[2]::name AND n.nspname = parts[1]::name AND c.relkind = 'v';
$$;
