-- Tables in the shape of TPC-H. Run with: psql -v sf=1 -f data.sql
--
-- The schema, the sizes and the distributions are derived from the specification of
-- the Transaction Processing Performance Council. The rows are not those of its
-- generator, so neither answers nor times compare with published TPC-H results.

\ir ../pick.sql

SELECT (10000 * :sf)::int AS suppliers, (200000 * :sf)::int AS parts,
       (150000 * :sf)::int AS customers, (1500000 * :sf)::int AS orders \gset

CREATE FUNCTION pg_temp.one_of(i bigint, seed int, choices text[]) RETURNS text
  LANGUAGE sql IMMUTABLE RETURN choices[1 + pg_temp.pick(i, seed, cardinality(choices))];

-- Comments are cut from one long text, held as bytes so that a cut takes constant time.
CREATE FUNCTION pg_temp.prose() RETURNS bytea LANGUAGE sql IMMUTABLE RETURN (
  SELECT string_agg(pg_temp.one_of(i, 1, '{special, pending, unusual, express, regular,
    final, early, late, bulky, fragile, urgent, spare, sealed, damp, heavy, requests,
    packages, accounts, deposits, crates, pallets, invoices, parcels, barrels, labels,
    receipts, drivers, clerks, ledgers, permits, arrive, wait, linger, travel, return,
    vanish, settle, gather, shift, rattle, slowly, quickly, quietly, rarely, often,
    gently, boldly, daily, above, behind, beside, among, under, against, the, some}'),
    ' ')::bytea
  FROM generate_series(1, 700000) i);
CREATE FUNCTION pg_temp.remark(i bigint, seed int, shortest int, longest int) RETURNS text
  LANGUAGE sql IMMUTABLE RETURN encode(substr(pg_temp.prose(),
    1 + pg_temp.pick(i, seed, 4000000),
    shortest + pg_temp.pick(i, -seed, longest - shortest + 1)), 'escape');

CREATE FUNCTION pg_temp.colour(i bigint, seed int) RETURNS text
  LANGUAGE sql IMMUTABLE RETURN pg_temp.one_of(i, seed, '{almond, amber, apricot, ash,
    azure, beige, black, blue, blush, brick, bronze, brown, buff, burgundy, cedar,
    charcoal, cherry, chestnut, cinnamon, clay, cobalt, cocoa, coral, cream, crimson,
    cyan, denim, ebony, emerald, fawn, fern, flax, forest, frost, garnet, ginger, gold,
    granite, green, grey, hazel, honey, indigo, ivory, jade, jet, khaki, lavender, lemon,
    lilac, lime, linen, magenta, mahogany, maroon, mauve, mint, moss, mustard, navy,
    ochre, olive, onyx, orange, orchid, peach, pearl, pewter, pine, pink, plum, purple,
    red, rose, ruby, rust, saffron, sage, salmon, sand, scarlet, sepia, silver, slate,
    smoke, tan, teal, umber, violet, wheat, white, yellow}');
CREATE FUNCTION pg_temp.address(i bigint, seed int) RETURNS text
  LANGUAGE sql IMMUTABLE RETURN left(md5((i * 100 + seed)::text), 10 + pg_temp.pick(i, seed, 23));
CREATE FUNCTION pg_temp.phone(i bigint, seed int, nation int) RETURNS text
  LANGUAGE sql IMMUTABLE RETURN (10 + nation)::text
    || regexp_replace((1e9::bigint + pg_temp.pick(i, seed, 2e9::bigint) * 4::bigint)::text,
                      '(...)(...)', '-\1-\2-');
CREATE FUNCTION pg_temp.balance(i bigint, seed int) RETURNS numeric
  LANGUAGE sql IMMUTABLE RETURN (pg_temp.pick(i, seed, 1099999) - 99999) * 0.01;
CREATE FUNCTION pg_temp.price(part int) RETURNS numeric
  LANGUAGE sql IMMUTABLE RETURN (90000 + part / 10 % 20001 + 100 * (part % 1000)) * 0.01;
-- The k-th of a part's four suppliers.
CREATE FUNCTION pg_temp.source(part int, k int) RETURNS int
  LANGUAGE sql IMMUTABLE RETURN (part + k * (:suppliers / 4 - part / :suppliers % (:suppliers / 8))) % :suppliers + 1;
CREATE FUNCTION pg_temp.ordered(orderkey int) RETURNS date
  LANGUAGE sql IMMUTABLE RETURN date '1992-01-01' + pg_temp.pick(orderkey, 2, 2406);

CREATE TABLE region (
    r_regionkey int NOT NULL,
    r_name char(25) NOT NULL,
    r_comment varchar(152) NOT NULL
);
INSERT INTO region
SELECT i - 1, name, pg_temp.remark(i, 3, 31, 115)
FROM unnest('{AFRICA, AMERICA, ASIA, EUROPE, MIDDLE EAST}'::text[]) WITH ORDINALITY r(name, i);

CREATE TABLE nation (
    n_nationkey int NOT NULL,
    n_name char(25) NOT NULL,
    n_regionkey int NOT NULL,
    n_comment varchar(152) NOT NULL
);
INSERT INTO nation
SELECT i - 1, name, region, pg_temp.remark(i, 4, 31, 114)
FROM unnest('{ALGERIA, ARGENTINA, BRAZIL, CANADA, EGYPT, ETHIOPIA, FRANCE, GERMANY, INDIA,
              INDONESIA, IRAN, IRAQ, JAPAN, JORDAN, KENYA, MOROCCO, MOZAMBIQUE, PERU, CHINA,
              ROMANIA, SAUDI ARABIA, VIETNAM, RUSSIA, UNITED KINGDOM, UNITED STATES}'::text[],
            '{0,1,1,1,4,0,3,3,2,2,4,4,2,4,0,0,0,1,2,3,4,2,3,3,1}'::int[])
     WITH ORDINALITY n(name, region, i);

CREATE TABLE supplier (
    s_suppkey int NOT NULL,
    s_name char(25) NOT NULL,
    s_address varchar(40) NOT NULL,
    s_nationkey int NOT NULL,
    s_phone char(15) NOT NULL,
    s_acctbal numeric(15, 2) NOT NULL,
    s_comment varchar(101) NOT NULL
);
INSERT INTO supplier
SELECT i, 'Supplier#' || lpad(i::text, 9, '0'), pg_temp.address(i, 5), nation,
       pg_temp.phone(i, 7, nation), pg_temp.balance(i, 8),
       CASE WHEN i % 2000 = 58 THEN 'Customer ' || pg_temp.remark(i, 9, 5, 80) || ' Complaints'
            ELSE pg_temp.remark(i, 9, 25, 100) END
FROM generate_series(1, :suppliers) i, pg_temp.pick(i, 6, 25) nation;

CREATE TABLE customer (
    c_custkey int NOT NULL,
    c_name varchar(25) NOT NULL,
    c_address varchar(40) NOT NULL,
    c_nationkey int NOT NULL,
    c_phone char(15) NOT NULL,
    c_acctbal numeric(15, 2) NOT NULL,
    c_mktsegment char(10) NOT NULL,
    c_comment varchar(117) NOT NULL
);
INSERT INTO customer
SELECT i, 'Customer#' || lpad(i::text, 9, '0'), pg_temp.address(i, 10), nation,
       pg_temp.phone(i, 12, nation), pg_temp.balance(i, 13),
       pg_temp.one_of(i, 14, '{AUTOMOBILE, BUILDING, FURNITURE, HOUSEHOLD, MACHINERY}'),
       pg_temp.remark(i, 15, 29, 116)
FROM generate_series(1, :customers) i, pg_temp.pick(i, 11, 25) nation;

CREATE TABLE part (
    p_partkey int NOT NULL,
    p_name varchar(55) NOT NULL,
    p_mfgr char(25) NOT NULL,
    p_brand char(10) NOT NULL,
    p_type varchar(25) NOT NULL,
    p_size int NOT NULL,
    p_container char(10) NOT NULL,
    p_retailprice numeric(15, 2) NOT NULL,
    p_comment varchar(23) NOT NULL
);
INSERT INTO part
SELECT i, concat_ws(' ', pg_temp.colour(i, 16), pg_temp.colour(i, 17), pg_temp.colour(i, 18),
                         pg_temp.colour(i, 19), pg_temp.colour(i, 20)),
       'Manufacturer#' || maker + 1, 'Brand#' || 10 * maker + 11 + pg_temp.pick(i, 22, 5),
       concat_ws(' ', pg_temp.one_of(i, 23, '{STANDARD, SMALL, MEDIUM, LARGE, ECONOMY, PROMO}'),
                      pg_temp.one_of(i, 24, '{ANODIZED, BURNISHED, PLATED, POLISHED, BRUSHED}'),
                      pg_temp.one_of(i, 25, '{TIN, NICKEL, BRASS, STEEL, COPPER}')),
       1 + pg_temp.pick(i, 26, 50),
       concat_ws(' ', pg_temp.one_of(i, 27, '{SM, LG, MED, JUMBO, WRAP}'),
                      pg_temp.one_of(i, 28, '{CASE, BOX, BAG, JAR, PKG, PACK, CAN, DRUM}')),
       pg_temp.price(i), pg_temp.remark(i, 29, 5, 22)
FROM generate_series(1, :parts) i, pg_temp.pick(i, 21, 5) maker;

CREATE TABLE partsupp (
    ps_partkey int NOT NULL,
    ps_suppkey int NOT NULL,
    ps_availqty int NOT NULL,
    ps_supplycost numeric(15, 2) NOT NULL,
    ps_comment varchar(199) NOT NULL
);
INSERT INTO partsupp
SELECT i / 4, pg_temp.source(i / 4, i % 4), 1 + pg_temp.pick(i, 30, 9999),
       (100 + pg_temp.pick(i, 31, 99901)) * 0.01, pg_temp.remark(i, 32, 49, 198)
FROM generate_series(4, 4 * :parts + 3) i;

CREATE TABLE lineitem (
    l_orderkey int NOT NULL,
    l_partkey int NOT NULL,
    l_suppkey int NOT NULL,
    l_linenumber int NOT NULL,
    l_quantity numeric(15, 2) NOT NULL,
    l_extendedprice numeric(15, 2) NOT NULL,
    l_discount numeric(15, 2) NOT NULL,
    l_tax numeric(15, 2) NOT NULL,
    l_returnflag char(1) NOT NULL,
    l_linestatus char(1) NOT NULL,
    l_shipdate date NOT NULL,
    l_commitdate date NOT NULL,
    l_receiptdate date NOT NULL,
    l_shipinstruct char(25) NOT NULL,
    l_shipmode char(10) NOT NULL,
    l_comment varchar(44) NOT NULL
);
-- Order keys use 8 of every 32 numbers, and an order has 1 to 7 lines.
INSERT INTO lineitem
SELECT orderkey, part, pg_temp.source(part, pg_temp.pick(i, 38, 4)), line,
       quantity, quantity * pg_temp.price(part),
       pg_temp.pick(i, 39, 11) * 0.01, pg_temp.pick(i, 40, 9) * 0.01,
       CASE WHEN shipped + transit > '1995-06-17' THEN 'N' ELSE pg_temp.one_of(i, 41, '{R, A}') END,
       CASE WHEN shipped > '1995-06-17' THEN 'O' ELSE 'F' END,
       shipped, pg_temp.ordered(orderkey) + 30 + pg_temp.pick(i, 42, 61), shipped + transit,
       pg_temp.one_of(i, 43, '{DELIVER IN PERSON, COLLECT COD, NONE, TAKE BACK RETURN}'),
       pg_temp.one_of(i, 44, '{REG AIR, AIR, RAIL, SHIP, TRUCK, MAIL, FOB}'),
       pg_temp.remark(i, 45, 10, 43)
FROM (SELECT *, 1 + pg_temp.pick(i, 34, :parts) AS part, 1 + pg_temp.pick(i, 35, 50) AS quantity,
             pg_temp.ordered(orderkey) + 1 + pg_temp.pick(i, 36, 121) AS shipped,
             1 + pg_temp.pick(i, 37, 30) AS transit
      FROM (SELECT o / 8 * 32 + o % 8 AS orderkey, line, 8::bigint * o + line AS i
            FROM generate_series(1, :orders) o,
                 generate_series(1, 1 + pg_temp.pick(o, 33, 7)) line OFFSET 0) lines
      OFFSET 0) drawn;

CREATE TABLE orders (
    o_orderkey int NOT NULL,
    o_custkey int NOT NULL,
    o_orderstatus char(1) NOT NULL,
    o_totalprice numeric(15, 2) NOT NULL,
    o_orderdate date NOT NULL,
    o_orderpriority char(15) NOT NULL,
    o_clerk char(15) NOT NULL,
    o_shippriority int NOT NULL,
    o_comment varchar(79) NOT NULL
);
ALTER TABLE lineitem ADD PRIMARY KEY (l_orderkey, l_linenumber);
ANALYZE lineitem;
-- Every third customer orders nothing.
INSERT INTO orders
SELECT i, 3 * pg_temp.pick(i, 46, :customers / 3) + 1 + pg_temp.pick(i, 47, 2),
       CASE WHEN min(l_linestatus) = max(l_linestatus) THEN min(l_linestatus) ELSE 'P' END,
       sum(l_extendedprice * (1 + l_tax) * (1 - l_discount)), pg_temp.ordered(i),
       pg_temp.one_of(i, 48, '{1-URGENT, 2-HIGH, 3-MEDIUM, 4-NOT SPECIFIED, 5-LOW}'),
       'Clerk#' || lpad((1 + pg_temp.pick(i, 49, :suppliers / 10))::text, 9, '0'), 0,
       pg_temp.remark(i, 50, 19, 78)
FROM lineitem l(i) GROUP BY i ORDER BY i;

ALTER TABLE region ADD PRIMARY KEY (r_regionkey);
ALTER TABLE nation ADD PRIMARY KEY (n_nationkey), ADD FOREIGN KEY (n_regionkey) REFERENCES region;
ALTER TABLE supplier ADD PRIMARY KEY (s_suppkey), ADD FOREIGN KEY (s_nationkey) REFERENCES nation;
ALTER TABLE customer ADD PRIMARY KEY (c_custkey), ADD FOREIGN KEY (c_nationkey) REFERENCES nation;
ALTER TABLE part ADD PRIMARY KEY (p_partkey);
ALTER TABLE partsupp ADD PRIMARY KEY (ps_partkey, ps_suppkey),
    ADD FOREIGN KEY (ps_partkey) REFERENCES part, ADD FOREIGN KEY (ps_suppkey) REFERENCES supplier;
ALTER TABLE orders ADD PRIMARY KEY (o_orderkey), ADD FOREIGN KEY (o_custkey) REFERENCES customer;
ALTER TABLE lineitem ADD FOREIGN KEY (l_orderkey) REFERENCES orders,
    ADD FOREIGN KEY (l_partkey, l_suppkey) REFERENCES partsupp;

CREATE INDEX ON nation (n_regionkey);
CREATE INDEX ON supplier (s_nationkey);
CREATE INDEX ON customer (c_nationkey);
CREATE INDEX ON partsupp (ps_suppkey);
CREATE INDEX ON orders (o_custkey);
CREATE INDEX ON lineitem (l_partkey, l_suppkey);
CREATE INDEX ON lineitem (l_suppkey);

VACUUM (FREEZE, ANALYZE);
