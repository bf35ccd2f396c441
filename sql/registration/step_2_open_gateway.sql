-- Settles who owns the profile. If that is the editor, and it has no gateway, makes an empty schema
-- in which it may create one until step 4. No code of the user's runs in between.
CREATE OR REPLACE FUNCTION argus_private.open_gateway() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  editor constant regrole := NEW.analysis ->> 'editor';
  home text;
BEGIN
  NEW.owner := CASE TG_OP WHEN 'INSERT' THEN editor ELSE OLD.owner END;
  IF NEW.owner <> editor OR argus_private.gateway_of(editor) IS NOT NULL THEN
    RETURN NEW;
  END IF;

  -- This waits for any other transaction that is making the same gateway.
  INSERT INTO argus_private.gateways (owner) VALUES (editor) ON CONFLICT (owner) DO UPDATE SET owner = editor;
  IF argus_private.gateway_of(editor) IS NOT NULL THEN
    RETURN NEW;
  END IF;
  PERFORM argus_private.drop_gateway(editor);
  INSERT INTO argus_private.gateways (owner) VALUES (editor) RETURNING 'argus_owner_' || id INTO home;
  EXECUTE format('CREATE SCHEMA %1$I; GRANT USAGE, CREATE ON SCHEMA %1$I TO %2$s', home, editor);
  NEW.analysis := NEW.analysis
    || jsonb_build_object('home', home, 'body', argus_private.gateway_body(), 'installer', current_user);
  RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER step_2_open_gateway BEFORE INSERT OR UPDATE ON argus.profiles
FOR EACH ROW EXECUTE FUNCTION argus_private.open_gateway();
ALTER TABLE argus.profiles ENABLE ALWAYS TRIGGER step_2_open_gateway;
