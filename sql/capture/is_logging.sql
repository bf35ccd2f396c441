-- Whether every write to a source is reaching its log: no overflow, no crash of an unlogged table, and every trigger in
-- place.
CREATE OR REPLACE FUNCTION argus_private.is_logging(source argus_private.sources) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
BEGIN
  RETURN pg_sequence_last_value(to_regclass(format('argus_private.overflow_%s', source.id))) IS NULL
    AND (EXISTS (SELECT FROM argus_private.crash_witnesses w WHERE w.source = source.id)
         OR NOT EXISTS (SELECT FROM argus_private.members(source.relation) WHERE relpersistence = 'u'))
    AND NOT EXISTS (
      SELECT FROM argus_private.wanted_triggers(source) wanted
      FULL JOIN argus_private.capture_triggers(source.id) present USING (member, name, enabled)
      WHERE wanted.name IS NULL OR present.name IS NULL);
END
$$;
