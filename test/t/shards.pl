#!/usr/bin/perl
# A table that is partitioned across two other servers is a relation like any other,
# and its selections run on the shards.
use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Fixture qw(start_server);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $head = start_server('head', '');
plan skip_all => 'postgres_fdw is not installed'
  unless $head->safe_psql('postgres',
	"SELECT count(*) FROM pg_available_extensions WHERE name = 'postgres_fdw'");

$head->safe_psql(
	'postgres', q{
	CREATE EXTENSION postgres_fdw;
	CREATE TABLE sale (id int, shop int, amount int) PARTITION BY RANGE (id);
	CREATE TABLE shop AS SELECT i AS shop, 'city ' || i % 4 AS city FROM generate_series(0, 19) i;
	CREATE TABLE whole AS
	SELECT i AS id, i % 20 AS shop, i * 7 % 100 AS amount FROM generate_series(0, 3999) i});

my @shards = map { start_server("shard$_", 'log_statement = all') } 0, 1;
for my $i (0, 1)
{
	my ($host, $port, $low) = ($shards[$i]->host, $shards[$i]->port, 2000 * $i);

	$shards[$i]->safe_psql('postgres', 'CREATE TABLE sale (id int, shop int, amount int)');
	$head->safe_psql(
		'postgres', qq{
		CREATE SERVER shard$i FOREIGN DATA WRAPPER postgres_fdw
			OPTIONS (host '$host', port '$port', dbname 'postgres', batch_size '1000');
		CREATE USER MAPPING FOR CURRENT_USER SERVER shard$i;
		CREATE FOREIGN TABLE sale$i PARTITION OF sale FOR VALUES FROM ($low) TO ($low + 2000)
			SERVER shard$i OPTIONS (table_name 'sale')});
}
$head->safe_psql('postgres', 'INSERT INTO sale TABLE whole');
is($_->safe_psql('postgres', 'SELECT count(*) FROM sale'), 2000, 'a shard has half') for @shards;

for my $workers (0, 2)
{
	is( $head->safe_psql(
			'postgres', qq{
			SET max_parallel_workers_per_gather = $workers;
			SELECT * FROM ds_eval('τ city γ city; sum(amount) → total (σ amount > 90 (sale ⋈ shop))')}),
		$head->safe_psql(
			'postgres', q{
			SELECT city, sum(amount) FROM whole NATURAL JOIN shop
			WHERE amount > 90 GROUP BY city ORDER BY city}),
		"the answer of an unsharded copy, $workers workers");
}
for my $shard (@shards)
{
	ok(index(slurp_file($shard->logfile), 'FROM public.sale WHERE ((amount > 90))') >= 0,
		'the selection reached ' . $shard->name);
}

$shards[1]->stop;
is($head->safe_psql('postgres', "SELECT count(*) FROM ds_eval('σ id < 100 (sale)')"),
	100, 'a shard that a selection rules out is not asked');
my (undef, $rows, $error) = $head->psql('postgres', "SELECT count(*) FROM ds_eval('sale')");
ok($rows eq '' && index($error, 'could not connect to server "shard1"') >= 0,
	'a missing shard is an error, not a part of the answer');

done_testing();
