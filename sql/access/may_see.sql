-- Whether the current role may see a profile of this owner, and its alerts.
-- Its names are resolved when it is created, so callers need no right on the schema, and the planner inlines it.
CREATE OR REPLACE FUNCTION argus_private.may_see(owner regrole) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN pg_has_role(owner::oid, 'USAGE')
    OR has_function_privilege('argus_private.mark_of_a_reader()'::regprocedure::oid, 'EXECUTE');

GRANT EXECUTE ON FUNCTION argus_private.may_see(regrole) TO PUBLIC;
