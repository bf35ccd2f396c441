-- The settings, and what has changed in the catalog since the engine last looked. It takes no lock on users' tables.
CREATE OR REPLACE FUNCTION argus_private.drift() RETURNS json
LANGUAGE plpgsql STABLE AS $$
DECLARE
  longest_timeout constant integer := 2147483647;
BEGIN
  RETURN json_build_object(
    'settings', (SELECT json_build_object(
      'maxStepMs', least(ceil(extract(epoch FROM max_step_time) * 1000), longest_timeout),
      'maxBuildMs', least(ceil(extract(epoch FROM max_build_time) * 1000), longest_timeout),
      'maxStateRows', max_state_rows, 'maxMatches', max_matches, 'maxStreamMemory', max_stream_memory,
      'rerunMs', extract(epoch FROM rerun_interval) * 1000,
      'reconcileMs', extract(epoch FROM reconcile_interval) * 1000) FROM argus.settings),
    'alertSources', ARRAY(SELECT id FROM argus_private.sources
                          WHERE relation IN ('argus.alerts'::regclass, 'argus.alert_events'::regclass)),
    'sources', ARRAY(SELECT s.id FROM argus_private.sources s
                     WHERE argus_private.capture_mark(s.id) IS DISTINCT FROM (
                       SELECT m.mark FROM argus_private.source_marks m WHERE m.source = s.id)),
    'teams', ARRAY(SELECT DISTINCT r.team FROM argus_private.stream_runs r JOIN argus.streams s USING (id, version)
                   WHERE CASE WHEN s.enabled AND r.error IS NULL
                     THEN r.mark <> argus_private.stream_mark(s.owner, r.uses) END),
    'objects', EXISTS (
      SELECT FROM argus_private.dependencies d WHERE d.mark <> argus_private.dependency_mark(d.role, d.name)));
END
$$;
