-- What can be changed in a profile without making a new version.
CREATE OR REPLACE FUNCTION argus_private.profile_settings(p argus.profiles) RETURNS jsonb
LANGUAGE sql STABLE
RETURN jsonb_build_object(
  'name', p.name, 'backfill', p.backfill, 'enabled', p.enabled, 'every', p.every,
  'severity', p.severity, 'description', p.description);
