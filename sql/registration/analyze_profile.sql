-- Calls analyze_query for a profile of any kind. Only the engine can parse a row pattern, so at first its analysis has
-- just the tables that it names, whose capture must start with it, and `pattern` is true. Once the engine has stored a
-- surrogate, that is analysed, and `pattern` holds the rest.
CREATE OR REPLACE FUNCTION argus_private.analyze_profile(profile argus.profiles, context jsonb, registering boolean)
RETURNS jsonb
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  translation argus_private.translations;
  tokens text[];
  reads text;
  misspelt text;
BEGIN
  IF profile.query ~* 'match_?recogni|\mpat' AND octet_length(profile.query) <= 1024 * 1024 THEN
    tokens := argus_private.tokens_of(profile.query);
  END IF;
  IF (array_to_string(tokens, ' ') ~ ' (match_recognize \(|as pattern \(|as path '')') IS NOT TRUE THEN
    misspelt := substring(array_to_string(tokens, ' ') FROM ' (match_?recogni[sz]e|as pat+[ern]{2,4}s?) \(');
    IF misspelt IS NULL THEN
      RETURN argus_private.analyze_query(
        profile.owner, profile.query, profile.key, context, registering, in_trigger => registering);
    END IF;
  END IF;

  SELECT * INTO translation FROM argus_private.translations t
  WHERE t.profile = profile.id AND t.query = profile.query AND NOT registering;
  IF FOUND THEN
    RETURN argus_private.analyze_query(profile.owner, translation.surrogate, profile.key, context, registering)
      || jsonb_build_object('pattern', translation.pattern);
  END IF;
  BEGIN
    -- `pattern` may be a table's alias.
    RETURN argus_private.analyze_query(profile.owner, profile.query, profile.key, context, registering);
  EXCEPTION WHEN syntax_error_or_access_rule_violation THEN
    IF misspelt IS NOT NULL AND SQLSTATE <> '42601' THEN
      RAISE;
    ELSIF misspelt IS NOT NULL THEN
      RAISE syntax_error USING
        MESSAGE = format('%s; is %s meant to be %s?', SQLERRM, upper(misspelt),
                         CASE WHEN misspelt ^@ 'as ' THEN 'AS PATTERN' ELSE 'MATCH_RECOGNIZE' END);
    END IF;
    SELECT string_agg(DISTINCT format('EXISTS (SELECT FROM %s)', named), ' AND ') INTO reads
    FROM unnest(argus_private.named_tables(profile.owner, tokens, context ->> 'search_path')) AS named;
  END;
  RETURN argus_private.analyze_query(
    profile.owner, 'SELECT WHERE ' || coalesce(reads, 'true'), NULL, context, registering)
    || jsonb_build_object('definition', profile.query, 'opaque', NULL, 'pattern', true);
END
$$;
