-- Whether some profiles' texts, the objects that they use, or their owners' rights to those, have changed since they
-- were last checked.
CREATE OR REPLACE FUNCTION argus_private.has_drifted(ids bigint[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM argus_private.revisions WHERE step = 0 AND profile_id = ANY (ids))
    OR EXISTS (SELECT FROM argus_private.runs r LEFT JOIN argus.profiles p USING (id, version)
               WHERE r.id = ANY (ids) AND p.id IS NULL)
    OR EXISTS (SELECT FROM argus_private.dependencies_of(ids) JOIN argus_private.dependencies d USING (role, name)
               WHERE d.mark <> argus_private.dependency_mark(d.role, d.name));
END
$$;
