-- The profile that has a name or, if none has, the last that was renamed from it.
CREATE OR REPLACE FUNCTION argus_private.profile_named(given text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce((SELECT id FROM argus.profiles WHERE name = given),
                  (SELECT profile FROM argus_private.aliases WHERE name = given));
END
$$;
