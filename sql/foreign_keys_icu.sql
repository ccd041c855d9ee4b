-- ds_foreign_keys compares under the key's collation.  Without ICU the script stops at once.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collname = 'en-x-icu') AS no_icu \gset
\if :no_icu
\quit
\endif
\set schema foreign_keys_icu
\i test/sql/begin.sql
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);

CREATE TABLE tag (tag text COLLATE caseless PRIMARY KEY);
CREATE TABLE strict_tag (tag text COLLATE "en-x-icu" PRIMARY KEY);
CREATE TABLE post (tag text COLLATE caseless);
CREATE TABLE strict_post (tag varchar);
INSERT INTO tag SELECT 'tag' || i FROM generate_series(0, 9) i;
INSERT INTO strict_tag TABLE tag;
INSERT INTO post SELECT 'tag' || i % 10 FROM generate_series(1, 60) i UNION ALL VALUES ('TAG1'), ('Tag1'), ('other');
INSERT INTO strict_post TABLE post;

-- Only PostgreSQL 18 refuses two collations if one of them is not deterministic.
SELECT child, parent,
       (SELECT orphans FROM ds_foreign_keys(ARRAY[child, parent]) WHERE dependent_table = child)
       IS NOT DISTINCT FROM CASE WHEN alike OR current_setting('server_version_num')::int < 180000 THEN n END
FROM (VALUES ('post'::regclass, 'tag'::regclass, true, 1), ('strict_post', 'strict_tag', true, 3),
             ('post', 'strict_tag', false, 3), ('strict_post', 'tag', false, 1)) t (child, parent, alike, n);

DROP SCHEMA foreign_keys_icu CASCADE;
