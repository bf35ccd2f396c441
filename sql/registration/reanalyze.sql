-- Analyses a profile's stored text again, as its owner and under its stored settings, and raises the
-- cause if it is no longer valid. Stores the result if it differs, and makes sure of capture.
-- `captured` are the tables for which the caller has just had that done.
CREATE OR REPLACE FUNCTION argus_private.reanalyze(profile_id bigint, captured text[] DEFAULT '{}') RETURNS jsonb
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET lock_timeout = '100ms' AS $$
DECLARE
  profile argus.profiles;
  fresh jsonb;
BEGIN
  SELECT * INTO profile FROM argus.profiles WHERE id = profile_id;
  IF NOT FOUND THEN
    RAISE no_data_found USING MESSAGE = format('there is no profile with id %s', profile_id);
  END IF;
  -- Only the trigger writes an analysis, and setting it to NULL asks for a new one. A concurrent edit gets its own.
  -- The analysis of a newly translated row pattern always differs, so it is computed only in the trigger.
  IF profile.analysis -> 'pattern' = 'true' THEN
    BEGIN
      UPDATE argus.profiles SET analysis = NULL WHERE id = profile_id AND version = profile.version
      RETURNING analysis INTO fresh;
    EXCEPTION WHEN OTHERS THEN
      -- It is raised again below, without the trigger's additions.
      NULL;
    END;
  END IF;
  IF fresh IS NULL THEN
    fresh := argus_private.refresh_analysis(profile);
    IF fresh <> profile.analysis THEN
      UPDATE argus.profiles SET analysis = NULL WHERE id = profile_id AND version = profile.version;
    END IF;
  END IF;
  IF fresh <> profile.analysis OR NOT to_jsonb(captured) @> (fresh -> 'tables') THEN
    PERFORM argus_private.hold_sources(argus_private.tables_of(fresh -> 'tables'));
  END IF;
  RETURN fresh;
END
$$;
