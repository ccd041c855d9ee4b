-- An invented music shop, a small graph and a few sentences: the tables behind
-- "make demo" and every example in the documentation.
--
-- Two tables share a column name only where a foreign key links them, so a natural
-- join follows the keys.

CREATE TABLE artist (
    artist_id int PRIMARY KEY,
    name text NOT NULL
);
INSERT INTO artist VALUES
    (1, 'Amber Foxes'),
    (2, 'Brass Orchard'),
    (3, 'Cellar Doors'),
    (4, 'Dune Choir'),
    (5, 'Echo Harbour'),
    (6, 'Fern and Flint');

CREATE TABLE album (
    album_id int PRIMARY KEY,
    artist_id int NOT NULL REFERENCES artist,
    title text NOT NULL,
    released int
);
INSERT INTO album VALUES
    (1, 1, 'First Frost', 2018),
    (2, 1, 'Live in the Den', 2021),
    (3, 2, 'Windfall', 2019),
    (4, 3, 'Downstairs', 2021),
    (5, 3, 'Live at Midnight', 2023),
    (6, 5, 'Low Tide', NULL);

CREATE TABLE genre (
    genre_id int PRIMARY KEY,
    style text NOT NULL
);
INSERT INTO genre VALUES (1, 'Rock'), (2, 'Jazz'), (3, 'Folk'), (4, 'Opera');

CREATE TABLE track (
    track_id int PRIMARY KEY,
    album_id int NOT NULL REFERENCES album,
    genre_id int REFERENCES genre,
    song text NOT NULL,
    seconds int NOT NULL
);
INSERT INTO track VALUES
    (1, 1, 1, 'Thin Ice', 214),
    (2, 1, 3, 'Paw Prints', 187),
    (3, 2, 1, 'Thin Ice', 305),
    (4, 2, 1, 'Encore', 242),
    (5, 3, 2, 'Cider Waltz', 331),
    (6, 3, 2, 'Late Bloom', 276),
    (7, 4, 1, 'Creak', 198),
    (8, 4, 3, 'Candle Stub', 163),
    (9, 5, 2, 'Last Orders', 412),
    (10, 6, NULL, 'Foghorn', 95);

CREATE TABLE customer (
    customer_id int PRIMARY KEY,
    login text NOT NULL UNIQUE,
    city text
);
INSERT INTO customer VALUES
    (1, 'ada', 'Lisbon'),
    (2, 'ben', 'Oslo'),
    (3, 'cleo', 'Lisbon'),
    (4, 'dev', NULL),
    (5, 'eve', 'Quito');

CREATE TABLE purchase (
    purchase_id int PRIMARY KEY,
    customer_id int NOT NULL REFERENCES customer,
    track_id int NOT NULL REFERENCES track,
    price numeric(5, 2) NOT NULL,
    bought date NOT NULL
);
INSERT INTO purchase VALUES
    (1, 1, 1, 0.99, '2024-01-05'),
    (2, 1, 2, 0.99, '2024-01-05'),
    (3, 2, 1, 0.99, '2024-01-19'),
    (4, 3, 5, 1.49, '2024-02-02'),
    (5, 1, 5, 1.49, '2024-02-14'),
    (6, 2, 7, 1.29, '2024-02-14'),
    (7, 3, 6, 1.49, '2024-03-01'),
    (8, 4, 10, 0.49, '2024-03-09'),
    (9, 3, 9, 1.99, '2024-03-22'),
    (10, 2, 3, 1.29, '2024-04-03'),
    (11, 3, 1, 0.79, '2024-04-11'),
    (12, 3, 2, 0.79, '2024-04-11');

-- A directed graph whose only triangle is 1, 2, 3.
CREATE TABLE e (
    src int,
    dst int,
    PRIMARY KEY (src, dst)
);
INSERT INTO e VALUES (1, 2), (2, 3), (3, 1), (3, 4), (4, 5), (2, 5);

CREATE TABLE docs (
    doc_id int PRIMARY KEY,
    body text NOT NULL
);
INSERT INTO docs VALUES
    (1, 'the fox hears the choir'),
    (2, 'the choir sings'),
    (3, 'a fox sings');

ANALYZE artist, album, genre, track, customer, purchase, e, docs;
