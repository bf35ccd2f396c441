-- An alert's key and its profile's severity may be gone by the time its event is routed, so they are noted as it is
-- raised. Only destinations that decide by them pay for this.
CREATE OR REPLACE FUNCTION argus_private.note_origins() RETURNS trigger
LANGUAGE plpgsql AS $$
DECLARE
  needy constant text[] := ARRAY(
    SELECT name FROM argus.destinations
    WHERE cooldown > '0' OR severities IS NOT NULL OR EXISTS (SELECT FROM argus.noise_rules r WHERE r.cooldown > '0'));
BEGIN
  IF needy <> '{}' THEN
    INSERT INTO argus_private.origins
    SELECT destination, m.alert, jsonb_hash_extended(m.key, m.profile),
           (SELECT p.severity FROM argus.profiles p WHERE p.id = m.profile)
    FROM arrived m, unnest(needy) AS destination WHERE m.alert IS NOT NULL
    ON CONFLICT DO NOTHING;
  END IF;
  RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER note_origins AFTER INSERT ON argus_private.matches REFERENCING NEW TABLE AS arrived
EXECUTE FUNCTION argus_private.note_origins();
