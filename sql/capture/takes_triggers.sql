-- Whether the installer, as the current role, can see a table's changes by putting triggers on it.
CREATE OR REPLACE FUNCTION argus_private.takes_triggers(member pg_class) RETURNS boolean
LANGUAGE sql STABLE
RETURN (member).relkind IN ('r', 'p') AND (member).oid >= 16384
   AND has_schema_privilege((member).relnamespace, 'USAGE') AND has_table_privilege((member).oid, 'TRIGGER');
