-- Fills in a destination's defaults and checks it. No message quotes the URL, the secret or a header.
CREATE OR REPLACE FUNCTION argus_private.check_destination() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  fault text;
BEGIN
  NEW.kind := lower(NEW.kind);
  NEW.url := btrim(NEW.url, E' \t\r\n');
  NEW.secret := btrim(NEW.secret, E' \t\r\n');
  NEW.events := coalesce(
    NEW.events, CASE NEW.kind WHEN 'slack' THEN '{raised, resolved}' ELSE '{raised, updated, resolved}' END::text[]);
  NEW.backfill := coalesce(NEW.backfill, NEW.kind = 'alertmanager');
  NEW.concurrency := coalesce(NEW.concurrency, CASE NEW.kind WHEN 'webhook' THEN 16 ELSE 1 END);
  IF NEW.kind = 'webhook' AND NEW.secret IS NULL THEN
    NEW.secret := 'whsec_' || encode(
      sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())), 'base64');
  END IF;
  NEW.storm := nullif(coalesce(NEW.storm, CASE WHEN NEW.kind = 'slack' AND TG_OP = 'INSERT' THEN 20 END), 0);

  fault := CASE
    WHEN (NEW.name <> '' AND length(NEW.name) <= 200) IS NOT TRUE THEN 'its name must have 1 to 200 characters'
    WHEN TG_OP = 'UPDATE' AND (NEW.name, NEW.kind) IS DISTINCT FROM (OLD.name, OLD.kind)
      THEN 'its name and kind cannot change; add another destination instead'
    WHEN (NEW.kind IN ('webhook', 'slack', 'alertmanager')) IS NOT TRUE
      THEN 'its kind must be webhook, slack or alertmanager'
    WHEN (NEW.url ~* '^https?://[^[:space:][:cntrl:]/?#:][^[:space:][:cntrl:]]*$') IS NOT TRUE
      THEN 'its URL must start with http:// or https:// and a host, and have no spaces'
    WHEN NEW.secret !~ '^whsec_([A-Za-z0-9+/]{4}){8,}([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$'
      THEN 'its secret must be whsec_ and then 24 or more bytes in base64; leave it out to have one made'
    WHEN NOT argus_private.is_text_map(
      NEW.headers, '^(?!webhook-|content-(type|length)$|transfer-encoding$)[a-z0-9_-]+$', '^[ -~]*$')
      THEN 'its headers must be a JSON object of printable ASCII strings, '
           'with no webhook-*, content-type, content-length or transfer-encoding'
    WHEN NOT argus_private.is_text_map(NEW.labels, '^(?!__|alertname$|alert_id$)[a-z_][a-z0-9_]*$', '.')
      THEN 'its labels must be a JSON object of strings that are not empty, '
           'with names of letters, digits and _ other than alertname and alert_id'
    WHEN NEW.kind <> 'alertmanager' AND NEW.labels <> '{}' THEN 'only Alertmanager takes labels'
    WHEN NEW.profiles = '{}' OR NEW.severities = '{}'
      THEN 'an empty list of profiles or severities would send nothing; NULL stands for all'
    WHEN NEW.events = '{}' OR NOT NEW.events <@ '{raised, updated, resolved}'
      THEN 'its events must be some of raised, updated and resolved'
    WHEN NEW.kind = 'alertmanager' AND NOT NEW.events @> '{raised, resolved}'
      THEN 'Alertmanager needs both raised and resolved events'
    WHEN NEW.kind = 'alertmanager' AND NEW.storm IS NOT NULL
      THEN 'Alertmanager takes no summaries; use its own group_by'
    WHEN NEW.storm < 1 THEN 'storm must be 1 or more, or 0 for no summaries'
    WHEN (NEW.hold BETWEEN '0' AND '1 year' AND NEW.cooldown BETWEEN '0' AND '1 year') IS NOT TRUE
      THEN 'hold and cooldown must be from 0 to 1 year'
    WHEN (NEW.timeout BETWEEN '10 ms' AND '5 minutes') IS NOT TRUE THEN 'timeout must be from 10 ms to 5 minutes'
    WHEN (NEW.resend BETWEEN '100 ms' AND '1 day') IS NOT TRUE THEN 'resend must be from 100 ms to 1 day'
    WHEN NEW.concurrency NOT BETWEEN 1 AND 256 THEN 'concurrency must be from 1 to 256'
    WHEN NEW.enabled IS NULL THEN 'enabled must be true or false'
  END;
  IF fault IS NOT NULL THEN
    RAISE invalid_parameter_value USING MESSAGE = 'the destination is refused: ' || fault;
  END IF;
  NEW.headers := (SELECT coalesce(jsonb_object_agg(lower(key COLLATE "C"), value), '{}') FROM jsonb_each(NEW.headers));
  RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER check_destination BEFORE INSERT OR UPDATE ON argus.destinations
FOR EACH ROW EXECUTE FUNCTION argus_private.check_destination();
