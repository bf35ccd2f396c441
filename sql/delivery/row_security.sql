-- Destinations have no policy, so their secrets stay hidden from a role that is granted every table.
ALTER TABLE argus.destinations ENABLE ROW LEVEL SECURITY;

DO $$
DECLARE
  relation text;
BEGIN
  FOREACH relation IN ARRAY '{consumers, silences, noise_rules, deliveries, delivery_attempts}'::text[] LOOP
    EXECUTE format('ALTER TABLE argus.%1$I ENABLE ROW LEVEL SECURITY; DROP POLICY IF EXISTS see ON argus.%1$I;
                    CREATE POLICY see ON argus.%1$I FOR SELECT USING (argus_private.may_see(owner))', relation);
  END LOOP;
  FOREACH relation IN ARRAY '{consumers, silences, noise_rules}'::text[] LOOP
    EXECUTE format(
      'DROP POLICY IF EXISTS edit ON argus.%1$I; '
      'CREATE POLICY edit ON argus.%1$I USING (pg_has_role(owner::oid, ''USAGE''))', relation);
  END LOOP;
END
$$;
