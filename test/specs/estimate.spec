# ds_estimate locks its tables after its statement has begun, and keeps one snapshot.

setup
{
    CREATE TABLE sale AS SELECT i AS id, i % 2 AS shop FROM generate_series(1, 2000) i;
    CREATE TABLE shop AS SELECT generate_series(0, 1) AS shop;
}
teardown { DROP TABLE sale, shop; }

session writer
step reload_sale
{
    BEGIN; TRUNCATE sale;
    INSERT INTO sale SELECT i, i % 2 FROM generate_series(1, 3000) i;
}
step reload_shop { BEGIN; TRUNCATE shop; INSERT INTO shop VALUES (1); }
step commit { COMMIT; }
step delete { DELETE FROM sale; }

session reader
step count
{
    SELECT estimate FROM ds_estimate('gamma count(*) -> n (sale join shop)', 3) WHERE step = 3;
}
step open
{
    BEGIN;
    DECLARE steps CURSOR FOR SELECT estimate FROM ds_estimate('gamma count(*) -> n (sale)', 3);
    MOVE 2 IN steps;
}
step finish { FETCH ALL FROM steps; COMMIT; }

permutation reload_sale count commit
permutation reload_shop count commit
permutation open delete finish
