-- Checks the outline of a new definition, whose SQL the engine checks when a stream uses it.
-- A model instance takes its runs with it.
CREATE OR REPLACE FUNCTION argus_private.follow_definition() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  max_bytes constant integer := 1024 * 1024;
  words text[];
  outline text;
BEGIN
  IF TG_OP = 'DELETE' THEN
    DELETE FROM argus.streams WHERE analysis ->> 'model' = OLD.id::text AND description ~* '^run\M';
    PERFORM argus_private.forget_state(OLD.id);
    RETURN OLD;
  ELSIF TG_OP = 'UPDATE' THEN
    RAISE feature_not_supported USING MESSAGE = 'a definition cannot be updated',
      HINT = 'Give argus.execute a CREATE OR REPLACE.';
  ELSIF octet_length(NEW.statement) > max_bytes THEN
    RAISE program_limit_exceeded USING
      MESSAGE = format('the statement has %s bytes, and the limit is %s', octet_length(NEW.statement), max_bytes);
  ELSIF EXISTS (SELECT FROM argus.definitions WHERE (kind, name) = (NEW.kind, NEW.name)) THEN
    RAISE duplicate_object USING MESSAGE = format('the %s "%s" already exists', NEW.kind, NEW.name),
      HINT = 'Drop it, choose another name, or write CREATE OR REPLACE.';
  END IF;

  words := argus_private.tokens_of(NEW.statement);
  outline := CASE
    WHEN cardinality(array_positions(words, '(')) <> cardinality(array_positions(words, ')'))
      OR cardinality(array_positions(words, '{')) <> cardinality(array_positions(words, '}'))
        THEN 'a closing bracket for each opening one'
    WHEN NEW.kind = 'aggregate'
      AND array_to_string(words, ' ') !~ '\( .*\) (:|returns) .+ \{ .*(initialize|iterate) .*\}$'
      THEN 'WINDOW AGGREGATE name(parameter type): type { TABLE state(column type); '
        || 'INITIALIZE: { ... } ITERATE: { ... } EXPIRE: { ... } TERMINATE: { ... } }'
    WHEN NEW.kind = 'model type' AND 'uda' <> ALL (words)
      THEN 'CREATE MODEL TYPE name { learn (UDA aggregate), classify (UDA aggregate) }'
    WHEN NEW.kind = 'model instance'
      AND array_to_string(words, ' ') !~ ' instance ("[^"]+"|\S+) as ("[^"]+"|\S+)( \( .*\))?$'
      THEN 'CREATE MODEL INSTANCE name AS type [(option => value, ...)]' END;
  IF outline IS NOT NULL THEN
    RAISE syntax_error USING MESSAGE = format('syntax error in the %s "%s"', NEW.kind, NEW.name),
      HINT = format('Write %s.', outline);
  END IF;
  NEW.id := nextval('argus_private.stream_id');
  NEW.owner := (NEW.analysis ->> 'editor')::regrole;
  NEW.analysis := '{}';
  RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER step_1_identify BEFORE INSERT ON argus.definitions
FOR EACH ROW EXECUTE FUNCTION argus_private.identify_editor();
CREATE OR REPLACE TRIGGER step_2_follow BEFORE INSERT OR UPDATE OR DELETE ON argus.definitions
FOR EACH ROW EXECUTE FUNCTION argus_private.follow_definition();
ALTER TABLE argus.definitions ENABLE ALWAYS TRIGGER step_1_identify, ENABLE ALWAYS TRIGGER step_2_follow;
