-- Whether a profile reads only the alerts of profiles whose names are in its text: it does nothing
-- with the column `profile` but compare it with literals or select it, and a name that nobody has is
-- ruled out. That is the usual case, and spares refuse_cycles a plan for every pair of profiles.
CREATE OR REPLACE FUNCTION argus_private.names_its_inputs(reader argus.profiles) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  definition constant text := reader.analysis ->> 'definition';
  literal constant text := $re$'(?:[^']|'')*'::text$re$;
  comparison constant text := format('\mprofile = (?:%1$s|ANY \(ARRAY\[%1$s(?:, %1$s)*\]\))', literal);
BEGIN
  RETURN definition ~ comparison
    AND regexp_replace(definition, comparison || '|\mprofile,?\n', '', 'g') !~ '\mprofile\M'
    AND (reader.analysis -> 'tables') @> (reader.analysis -> 'relations')
    AND NOT argus_private.reads_alerts_of(reader, gen_random_uuid()::text);
END
$$;
