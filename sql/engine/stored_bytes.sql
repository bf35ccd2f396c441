-- Texts in binary form, as the database stores them. Converting them for the client would fail on a stray byte.
CREATE OR REPLACE FUNCTION argus_private.stored_bytes(texts text[]) RETURNS bytea
LANGUAGE plpgsql STABLE SET client_encoding = 'SQL_ASCII' AS $$
BEGIN
  RETURN array_send(texts);
END
$$;
