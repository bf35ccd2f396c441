-- Analyses a stored profile again. Its text follows the tables as they are now, so `*` takes in a new column.
-- But each name still means the same object, even if another of that name is now earlier on the search path.
CREATE OR REPLACE FUNCTION argus_private.refresh_analysis(profile argus.profiles) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
  known constant jsonb := profile.analysis;
  fresh constant jsonb := argus_private.analyze_profile(profile, known -> 'context', registering => false);
BEGIN
  IF known -> 'pattern' IS DISTINCT FROM fresh -> 'pattern' OR known -> 'pattern' = 'true'
     OR fresh -> 'relations' @> (known -> 'relations') AND fresh -> 'functions' @> (known -> 'functions')
  THEN
    RETURN fresh;
  END IF;
  BEGIN
    RETURN known || argus_private.analyze_query(
      profile.owner, known ->> 'definition', profile.key, known -> 'context', registering => false);
  EXCEPTION WHEN undefined_table OR undefined_column OR undefined_function OR invalid_schema_name THEN
    RETURN fresh;
  END;
END
$$;
