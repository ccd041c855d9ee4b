-- A directed graph, read from standard input: an edge a line, as two numbers and a tab.
CREATE TABLE e (src int, dst int, PRIMARY KEY (src, dst));
\copy e FROM pstdin
VACUUM (FREEZE, ANALYZE) e;
