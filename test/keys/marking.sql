-- Notes a database's foreign keys, drops them, and gives each some orphans.
CREATE SCHEMA marking;

CREATE VIEW marking.tables AS
SELECT c.oid::regclass AS t
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p') AND NOT relispartition
  AND nspname !~ '^(pg_|information_schema$|marking$)';

-- A key's pairs of columns, in a form that renaming does not change.
CREATE FUNCTION marking.pairs(dependent int2[], referenced int2[]) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(d || '>' || r, ' ' ORDER BY d) FROM unnest(dependent, referenced) p (d, r));

CREATE FUNCTION marking.numbers(t regclass, columns name[]) RETURNS int2[] LANGUAGE sql
RETURN ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = t AND attname = ANY (columns)
             ORDER BY array_position(columns, attname));

CREATE TABLE marking.answers AS
SELECT conrelid::regclass AS dependent, confrelid::regclass AS referenced, conname, conkey,
       marking.pairs(conkey, confkey) AS pairs,
       format('%s %s', conrelid::regclass, pg_get_constraintdef(oid)) AS definition
FROM pg_constraint WHERE contype = 'f' AND conparentid = 0;

SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', dependent, conname) FROM marking.answers \gexec

-- Data cannot show a key that no row uses.
CREATE FUNCTION marking.rows_of(t regclass, columns int2[]) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    n bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM ONLY %s WHERE (%s) IS NOT NULL', t,
                   (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
                    WHERE attrelid = t AND attnum = ANY (columns))) INTO n;
    RETURN n;
END $$;
DELETE FROM marking.answers WHERE marking.rows_of(dependent, conkey) = 0;

-- Each orphan has a value of its own, in the key's last column.
SET session_replication_role = replica;
SELECT format('UPDATE ONLY %1$s t SET %2$I = (%3$s)::%4$s
               FROM (SELECT ctid, row_number() OVER () AS n, row_number() OVER () / 10000 AS i
                     FROM ONLY %1$s WHERE %2$I IS NOT NULL) chosen
               WHERE t.ctid = chosen.ctid AND n %% 10000 = 3', dependent, attname,
              CASE WHEN typname = 'int2' THEN '32000 + i'
                   WHEN typname = 'numeric' AND atttypmod > 0 -- the greatest that have room
                   THEN repeat('9', information_schema._pg_numeric_precision(atttypid, atttypmod) -
                                    information_schema._pg_numeric_scale(atttypid, atttypmod)) || ' - i'
                   WHEN typcategory = 'N' THEN '90000000 + i'
                   WHEN typcategory = 'D' THEN $$date '2900-01-01' + i::int$$
                   ELSE 'md5(i::text)' END, format_type(atttypid, atttypmod))
FROM marking.answers JOIN pg_attribute ON (attrelid, attnum) = (dependent, conkey[cardinality(conkey)])
     JOIN pg_type t ON t.oid = atttypid
WHERE marking.rows_of(dependent, conkey) >= 5
ORDER BY definition \gexec

CREATE VIEW marking.verdicts AS
WITH ours AS (
    SELECT dependent_table AS dependent, referenced_table AS referenced, score, ddl,
           marking.pairs(marking.numbers(dependent_table, dependent_columns),
                         marking.numbers(referenced_table, referenced_columns)) AS pairs
    FROM public.ds_foreign_keys(ARRAY(TABLE marking.tables)))
SELECT CASE WHEN definition IS NULL THEN 'wrong' WHEN score >= 0.5 THEN 'found' ELSE 'missed' END,
       score, coalesce(definition, regexp_replace(ddl, '.*ALTER TABLE', ''))
FROM ours FULL JOIN marking.answers USING (dependent, referenced, pairs)
WHERE definition IS NOT NULL OR score >= 0.5
ORDER BY 1, 3;

CREATE FUNCTION marking.run(commands text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    command text;
BEGIN
    FOREACH command IN ARRAY commands LOOP
        EXECUTE command;
    END LOOP;
END $$;

CREATE PROCEDURE marking.drop_indexes() LANGUAGE plpgsql AS $$
BEGIN
    PERFORM marking.run(ARRAY(SELECT format('ALTER TABLE %s DROP CONSTRAINT %I CASCADE', t, conname)
                           FROM marking.tables JOIN pg_constraint ON conrelid = t
                           WHERE contype IN ('p', 'u')));
    PERFORM marking.run(ARRAY(SELECT format('DROP INDEX %s', indexrelid::regclass)
                           FROM marking.tables JOIN pg_index ON indrelid = t));
END $$;

CREATE PROCEDURE marking.hide_names() LANGUAGE plpgsql AS $$
BEGIN
    PERFORM marking.run(ARRAY(SELECT format('ALTER TABLE %s RENAME %I TO c%s', t, attname, attnum)
                           FROM marking.tables JOIN pg_attribute ON attrelid = t
                           WHERE attnum > 0 AND NOT attisdropped AND attinhcount = 0));
    PERFORM marking.run(ARRAY(SELECT format('ALTER TABLE %s RENAME TO t%s', t, row_number() OVER (ORDER BY t))
                           FROM marking.tables));
END $$;
