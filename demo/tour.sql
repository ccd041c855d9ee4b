-- Who has made a live album?
SELECT * FROM ds_eval($$ τ name π name (artist ⋉ σ title like '%Live%' (album)) $$);

-- Who has made no album? The result has real columns, so SQL can go on from it.
SELECT upper(name) FROM ds_eval('artist ▷ album') ORDER BY name;

-- What has each style earned? Words serve as well as symbols.
SELECT * FROM ds_eval($$
    tau earned desc gamma style; sum(price) -> earned (purchase join track join genre)
$$);

-- The same rows as native SQL?
SELECT equal, rows
FROM ds_compare('π title (album ⋉ σ seconds > 300 (track))',
                'SELECT title FROM album JOIN track USING (album_id)
                 WHERE seconds > 300');

-- The machine that computes a difference.
SELECT * FROM ds_explain('π src (e) − π dst (e)');

-- Is it sooner? That takes more rows: 2,000,000 plays of those tracks.
CREATE TABLE play AS
SELECT abs(hashint4(i) % 200000) AS listener, i % 10 + 1 AS track_id,
       date '2025-01-01' + i % 365 AS day
FROM generate_series(1, 2000000) i;
VACUUM ANALYZE;

CREATE VIEW audience AS
SELECT style, count(DISTINCT listener) AS listeners, count(*) AS plays
FROM play JOIN track USING (track_id) JOIN genre USING (genre_id)
WHERE day >= '2025-04-01' GROUP BY style;

-- A report in SQL, on the rounds and by PostgreSQL's planner.
SELECT equal, round(ds_ms) AS ds_ms, round(native_ms) AS native_ms,
       round(speedup::numeric, 1) AS speedup
FROM ds_compare('TABLE audience', runs => 3);

-- With this setting, heavy queries need no function around them.
\timing on
TABLE audience ORDER BY style;
SET dsquery.accelerate = auto;
TABLE audience ORDER BY style;
