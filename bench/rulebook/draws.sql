-- A number in (0, 1) fixed by its arguments, so any range of rows can be made in any order.
CREATE FUNCTION chance(n bigint, field integer, seed integer) RETURNS double precision
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ((hashint8extended(n, seed * 1000 + field) & 4294967295) + 0.5)::double precision / 4294967296;

-- draws.ts spells words in the same way.
CREATE FUNCTION word(n integer) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN translate(left(md5(n::text), 6 + n % 4), '0123456789', 'hilmnorstu');

-- One of 20,000 words, of which most are rare.
CREATE FUNCTION some_word(n bigint, field integer, seed integer) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN word(floor(power(20000, chance(n, field, seed)))::integer);
