-- Never called. The right to execute it is what makes a role a reader: unlike a row in a table,
-- a right follows role membership, and goes with DROP OWNED. The installer has it as its owner.
CREATE OR REPLACE FUNCTION argus_private.mark_of_a_reader() RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN true;
