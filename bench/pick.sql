-- A number from 0 up to, but not including, "below". It comes from hashint8extended, so
-- every PostgreSQL version builds the same rows.
CREATE OR REPLACE FUNCTION pg_temp.pick(i bigint, seed int, below bigint) RETURNS int
  LANGUAGE sql IMMUTABLE RETURN (hashint8extended(i, seed) & 9223372036854775807) % below;
