-- Maps the name of each profile that used to have one of these severities to the id of the last alert that it can have
-- raised while it did.
CREATE OR REPLACE FUNCTION argus_private.last_alerts_of(severities text[]) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  RETURN (SELECT jsonb_object_agg(name, last_alert)
          FROM (SELECT (SELECT name FROM argus.profiles p WHERE p.id = f.profile), max(last_alert) AS last_alert
                FROM argus_private.former_severities f
                WHERE argus_private.is_wanted(NULL, severity, NULL, severities) GROUP BY profile) AS changed
          WHERE name IS NOT NULL);
END
$$;
