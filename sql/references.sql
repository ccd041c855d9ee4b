-- What a qualified name, a bare position and NULL mean.
\set schema refs
\i test/sql/begin.sql
\i test/sql/agree.sql

--
-- After a natural join, a qualifier gives that side's own value.
--
CREATE TABLE member (mid int PRIMARY KEY);
CREATE TABLE loan (mid int, item text);
CREATE TABLE fine (mid bigint, due int);
INSERT INTO member VALUES (1), (2);
INSERT INTO loan VALUES (1, 'saw'), (3, 'drill');
INSERT INTO fine VALUES (2, 7), (3, 8), (4, 9);

SELECT a.sign, b.sign,
       agree(format('π mid, member.mid, loan.mid, fine.mid (member %s loan %s fine)', a.sign, b.sign),
             format('SELECT mid, member.mid, loan.mid, fine.mid
                     FROM member NATURAL %s JOIN loan NATURAL %s JOIN fine', a.word, b.word)),
       agree(format('π mid, member.mid, loan.mid, fine.mid (member %s (loan %s fine))', a.sign, b.sign),
             format('SELECT mid, member.mid, loan.mid, fine.mid
                     FROM member NATURAL %s JOIN (loan NATURAL %s JOIN fine)', a.word, b.word))
FROM (VALUES ('⋈', 'INNER'), ('⟕', 'LEFT'), ('⟖', 'RIGHT'), ('⟗', 'FULL')) a (sign, word),
     (VALUES ('⋈', 'INNER'), ('⟕', 'LEFT'), ('⟖', 'RIGHT'), ('⟗', 'FULL')) b (sign, word)
ORDER BY a.word, b.word;

\set left 'FROM member NATURAL LEFT JOIN loan'
SELECT agree('σ loan.mid is null (member ⟕ loan)', 'SELECT * ' || :'left' || ' WHERE loan.mid IS NULL');
SELECT agree('γ member.mid; count(loan.mid) (member ⟕ loan)',
             'SELECT member.mid, count(loan.mid) ' || :'left' || ' GROUP BY 1');
SELECT agree('π mid γ loan.mid; count(*) (member ⟕ loan)', 'SELECT loan.mid ' || :'left');
SELECT agree('π loan.*, * (member ⟕ loan)', 'SELECT loan.*, * ' || :'left');
SELECT agree('π [1], loan.[1], [2] (member ⟕ loan)', 'SELECT mid, loan.mid, item ' || :'left');
SELECT agree('v = member ⟕ loan; π v.mid, loan.mid (δ v)', 'SELECT mid, loan.mid ' || :'left');
SELECT agree('v = loan; π v.mid (member ⟕ v)', 'SELECT loan.mid ' || :'left');
SELECT agree('π m, loan.m (ρ m ← mid (member ⟕ loan))', 'SELECT mid, loan.mid ' || :'left');
SELECT agree('π s.a, s.b (ρ_{s(a, b)} σ loan.mid is null (member ⟕ loan))', 'VALUES (2, NULL)');
SELECT agree('π rownum(), mid (τ loan.mid desc (member ⟕ loan))', 'VALUES (1, 2), (2, 1)');
SELECT agree('(member ⟕ loan) ⋈ coalesce(loan.mid, 7) = due and [3] = 2 fine', 'VALUES (2, NULL, 2, 7)');
SELECT agree('fine ⋊ loan.mid is null (member ⟕ loan)', 'VALUES (2, NULL)');
SELECT agree('σ loan.mid is null (member ⟕ loan) ∪ loan', 'VALUES (2, NULL) UNION TABLE loan');
SELECT agree('σ loan.mid > 0 (member ⟕ loan) ÷ π item σ mid = 1 (loan)', 'VALUES (1)');
SELECT * FROM ds_eval('τ loan.mid desc π member.mid, loan.mid (member ⟕ loan)');
CREATE VIEW idle AS SELECT * FROM ds_eval('σ loan.mid is null (member ⟕ loan)');
TABLE idle;

-- A qualifier that both sides bear means the shared column.
SELECT agree('π loan.mid (loan ⟕ σ mid = 1 (loan))', 'SELECT mid FROM loan');

-- Where the side's own value is gone, the shared one does not stand in for it.
\set VERBOSITY terse
SELECT * FROM ds_eval('σ loan.mid is null (π mid, item (member ⟕ loan))');
SELECT * FROM ds_eval('σ loan.mid is null ((member ⟕ loan) ∪ loan)');
SELECT * FROM ds_eval('σ loan.mid is null (ρ s (member ⟕ loan))');
SELECT * FROM ds_eval('ρ m ← loan.mid (member ⟕ loan)');
\set VERBOSITY default
SELECT * FROM ds_eval('τ loan.mid (member ⟕ loan)');

-- Rows that differ only in whose values they are count as duplicates.
CREATE TABLE p (x int, y int);
CREATE TABLE q (x int, y int);
INSERT INTO p VALUES (1, NULL);
INSERT INTO q VALUES (1, NULL);
SELECT agree('γ count(*), count(x) δ σ p.x = 1 or q.x = 1 (p ⟗ q)', 'VALUES (1, 1)');

-- In an inner join, equal values need not be alike.
CREATE TABLE coarse (x numeric);
CREATE TABLE exact (x numeric);
INSERT INTO coarse VALUES (1.0);
INSERT INTO exact VALUES (1.000);
SELECT agree('π coarse.x, exact.x, x (coarse ⋈ exact)',
             'SELECT coarse.x, exact.x, x FROM coarse NATURAL JOIN exact');
SELECT agree('π p.x / 2, x / 2 (p ⋈ exact)', 'SELECT p.x / 2, x / 2 FROM p NATURAL JOIN exact');
SELECT agree('τ exact.y ρ y ← exact.x σ exact.x = 1 (π x (coarse ⋈ exact))', 'VALUES (1.0)');

--
-- The paper's positions.
--
CREATE TABLE r (a int, b int);
CREATE TABLE s (c int, d int);
INSERT INTO r VALUES (1, 1), (1, 2), (2, 3);
INSERT INTO s VALUES (1, 2), (3, 4);
SELECT agree('σ_{1=2}(r)', 'SELECT * FROM r WHERE a = b');
SELECT agree('\sigma_{1 = 2} r', 'SELECT * FROM r WHERE a = b');
SELECT agree('π_{1}(r)', 'SELECT DISTINCT a FROM r');
SELECT agree('\Pi_{4,1}(r × s)', 'SELECT DISTINCT d, a FROM r, s');
SELECT agree('r ⋉_{2=1} s', 'SELECT * FROM r WHERE b IN (SELECT c FROM s)');
SELECT agree('r ⋊_{1=2} s', 'SELECT * FROM s WHERE d IN (SELECT a FROM r)');
SELECT agree('r ▷_{2=1} s', 'SELECT * FROM r WHERE b NOT IN (SELECT c FROM s)');
SELECT agree('r \bowtie_{1=1} s', 'SELECT * FROM r JOIN s ON a = c');
SELECT agree('r ⟕_{2=2} s', 'SELECT * FROM r LEFT JOIN s ON b = d');
SELECT agree('σ loan.mid > 0 (member ⟕ loan) ⋈_{1=1} s', $$ VALUES (1, 'saw', 1, 2) $$);
SELECT * FROM ds_eval('τ_{2} π_{1,2} r');

-- Elsewhere a number is a constant.
SELECT algebra, (SELECT count(*) FROM ds_eval(algebra))
FROM unnest(ARRAY['σ 1=2 r', 'sigma_{1=2} r', '\select_{1=2} r', 'σ_{(1)=2} r', 'σ_{1<2} r',
                  'σ_{a=2} r', '\project_{1} r', 'π_{1.0} r', 'π_{1 → one} r',
                  'r \join_{1=1} s', 'r join_{1=1} s']) algebra;
SELECT * FROM ds_eval('σ_{1=0} r');
\set VERBOSITY terse
SELECT * FROM ds_eval('π_{3} r');
SELECT * FROM ds_eval('r ⋈_{3=1} s');
SELECT * FROM ds_eval('r ⋈_{1=3} s');

--
-- NULL in capitals is what a missing value is spliced in as.
--
SELECT * FROM ds_eval(format('σ %L = item (loan)', NULL));
SELECT * FROM ds_eval('σ item != NULL (loan)');
SELECT * FROM ds_eval('σ item ≠ (NULL) (loan)');
SELECT * FROM ds_eval('\select_{NULL \neq item} loan');
SELECT * FROM ds_eval('π item = NULL (loan)');
SELECT * FROM ds_eval('member ⋈ item <> NULL loan');
SELECT * FROM ds_eval('machine { result from loan where item = NULL }');
\set VERBOSITY default
SELECT * FROM ds_eval(format('σ item = %L (loan)', NULL));
SELECT condition, (SELECT count(*) FROM ds_eval(format('σ_{%s} (member ⟕ loan)', condition)))
FROM unnest(ARRAY['item = null', 'null != item', 'item IS NULL', 'item = NULL::text',
                  'item in (NULL)', 'item > NULL']) condition;
