-- This function is never called. A role is a reader if it has the right to execute it. Unlike a row in a table, that
-- right is inherited through role membership and removed by DROP OWNED. The installer has it as its owner.
CREATE OR REPLACE FUNCTION argus_private.mark_of_a_reader() RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN true;
