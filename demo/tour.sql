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
