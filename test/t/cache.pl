#!/usr/bin/perl
# The column cache's memory: its size, what it evicts, and what deaths and reloads leave.
use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Fixture    qw(start_server);
use List::Util qw(sum0);
use Test::More;

# With mmap, each shared segment is a file that we can measure.  With minimal WAL and no
# checksums, pages may have no LSN.
my $node = start_server(
	'main', q{
	dynamic_shared_memory_type = mmap
	autovacuum = off
	wal_level = minimal
	wal_skip_threshold = 0
	max_wal_senders = 0
	max_parallel_workers_per_gather = 0});
my $module = $ENV{DSQUERY_TEST_MODULE};

sub sql
{
	my ($statements, $database) = @_;

	return $node->safe_psql($database // 'postgres', $statements);
}

sub shared_kb
{
	return sum0(map { -s } glob($node->data_dir . '/pg_dynshmem/*')) / 1024;
}

sub resize
{
	my ($size) = @_;

	$node->append_conf('postgresql.conf', "dsquery.column_cache = $size");
	$node->reload;
	$node->poll_query_until('postgres',
		"SELECT current_setting('dsquery.column_cache', true) = '$size'")
	  or BAIL_OUT('timed out waiting for the reload');
	sql('SELECT ds_cache()');
	return;
}

# Scans a table so many times, and returns the percentage of it that is then held.
sub scan
{
	my ($table, $times) = @_;

	return sql("SELECT * FROM ds_eval('γ ; max(v) ($table)') \\gset\n" x $times
		  . "SELECT 100 * coalesce(min(blocks), 0) * 8192 / pg_relation_size('$table')
			 FROM ds_cache() WHERE relation = '$table'::regclass");
}

sub agrees
{
	my ($table, $database) = @_;
	my $digest = 'SELECT sum(hashtext(t::text)) FROM';

	return sql("SELECT ($digest ds_eval('TABLE $table') t) = ($digest $table t)", $database);
}

# A row takes about 37 bytes in the cache.  CREATE TABLE AS would leave unused pages.
for ([ 'hot', 30_000 ], [ 'next', 100_000 ], [ 'huge', 300_000 ])
{
	sql("CREATE TABLE $_->[0] (v text);
		INSERT INTO $_->[0] SELECT md5(i::text) FROM generate_series(1, $_->[1]) i");
}
sql( "VACUUM ANALYZE;
	CREATE FUNCTION pause_at(name) RETURNS void AS '$module' LANGUAGE c;
	CREATE FUNCTION take_segments(int) RETURNS void AS '$module' LANGUAGE c;
	CREATE FUNCTION gate(text) RETURNS boolean LANGUAGE plpgsql STABLE
	AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN true; END'");

my $without = shared_kb();
is(scan('hot', 3), 0, 'there is none by default');
like(
	($node->psql('postgres', "LOAD 'dsquery'; SET dsquery.column_cache = '1GB'"))[2],
	qr/cannot be changed now/,
	'a session cannot set it');
$node->psql('postgres', "SET dsquery.column_cache = '1GB'; SELECT * FROM ds_eval('hot')");
is(shared_kb(), $without, '... nor before the library is loaded');

resize('6MB');
is(scan('hot', 4), 100, 'a reload turns it on, and sessions share it');
$node->reload;
$node->psql('postgres', 'SELECT ds_cache()',
	connstr => $node->connstr('postgres') . " options='-c dsquery.column_cache=0'");
is(scan('hot', 0), 100, 'a session that was started with another size does not apply that');
cmp_ok(scan('huge', 1), '<', 50, 'a table that is too large gets a part');
is(scan('hot', 0), 100, '... and displaces nothing');
scan($_, 1) for (qw(huge hot)) x 10;
my $part = scan('huge', 0);
is(scan('hot', 0), 100, '... also when it is read as often');
cmp_ok($part, '>', 25, '... and keeps the rest of the room');
cmp_ok(shared_kb() - $without, '<=', 6 * 1024, 'the cache stays within its size');
is(agrees('huge'), 't', 'a table that is partly held has its rows');

sql(q{CREATE TABLE parted (v text) PARTITION BY HASH (v);
	SELECT format('CREATE TABLE part%s PARTITION OF parted FOR VALUES WITH (MODULUS 200, REMAINDER %1$s)', i)
	FROM generate_series(0, 199) i \gexec
	INSERT INTO parted TABLE huge; VACUUM parted});
sql("SELECT * FROM ds_eval('γ ; max(v) (parted)')") for 1 .. 3;
is(scan('hot', 0), 100, 'nor do a few scans of many partitions displace what is read often');
sql('DROP TABLE parted');

scan($_, 1) for (qw(next hot)) x 12;
is(scan('next', 0) . ' ' . scan('hot', 0), '100 100', 'what is no longer read gives way');
cmp_ok(scan('huge', 0), '<', $part, '... and is the only one to');

# A scan stands in the middle of a stripe while others want its room.
my $gate = $node->background_psql('postgres');
my $session = $node->background_psql('postgres', on_error_stop => 0);

sub start_waiting
{
	my ($client, $statements) = @_;

	$gate->query_safe('SELECT pg_advisory_lock(1)');
	$client->query_until(qr/started/, "\\echo started\n$statements \\gset\n");
	$node->poll_query_until('postgres', 'SELECT count(*) = 1 FROM pg_locks WHERE NOT granted')
	  or BAIL_OUT('timed out waiting for the scan to wait');
	return;
}

my $gated = q{SELECT * FROM ds_eval('SELECT sum(hashtext(v)) FROM hot WHERE gate(v)')};
start_waiting($session, $gated);
scan('huge', 25);
cmp_ok(scan('hot', 0), '>', 0, 'a stripe that is being read is not evicted');
resize('5MB');
$gate->query_safe('SELECT pg_advisory_unlock(1)');
is($session->query('\echo :sum'), sql('SELECT sum(hashtext(v)) FROM hot'),
	'... and outlasts a smaller size');
$session->query('SELECT ds_cache()');
cmp_ok(shared_kb() - $without, '<', 100, 'a smaller size empties it');

my $fill = q{SELECT * FROM ds_eval('γ ; max(v) (hot)')};

# Each ends a scan that has a stripe pinned.  A pin that stayed would keep that for ever.
for my $case (
	[ 'terminate', 'filling', "SELECT pause_at('slabs made'); $fill" ],
	[ 'terminate', 'reading', $gated ],
	[ 'cancel', 'reading', $gated ],
	[ 'terminate', 'adding', "SELECT pause_at('stripe added'); $fill" ])
{
	my ($end, $phase, $statements) = @{$case};
	my $victim = $node->background_psql('postgres', on_error_stop => 0);

	resize($_) for qw(0 3MB);
	start_waiting($victim, $statements);
	sql("SELECT pg_${end}_backend(pid) FROM pg_locks WHERE NOT granted");
	$node->poll_query_until('postgres', 'SELECT count(*) = 0 FROM pg_locks WHERE NOT granted');
	$gate->query_safe('SELECT pg_advisory_unlock(1)');
	is(scan('hot', 4) . agrees('hot'), '100t', "$end while $phase: others fill and read");
	scan('huge', 25);
	is(scan('hot', 0), 0, "$end while $phase: no pin is left");
	$victim->{run}->kill_kill;
}

$_->quit for $gate, $session;
resize($_) for qw(0 32MB);
is( sql("SELECT FROM ds_cache(); BEGIN; SELECT FROM take_segments(0);
		SELECT count(*) FROM ds_eval('TABLE hot'); SELECT count(*) FROM ds_cache(); ROLLBACK"),
	"30000\n0",
	'without shared segments, queries read the heap');

# Shuffles borrow its room, and give it back however they end.
sql('CREATE TABLE pairs (v int8, w int8);
	INSERT INTO pairs SELECT hashint8extended(i, 0), i::int8 * i FROM generate_series(1, 400000) i;
	VACUUM ANALYZE pairs');
resize($_) for qw(0 12MB);
scan('hot', 1);
my $join = "SET max_parallel_workers_per_gather = 2; SET work_mem = '1GB';
	SELECT count(*) FROM ds_eval('SELECT a.w, b.w AS x FROM pairs a JOIN pairs b USING (v)') t";
$node->psql('postgres', "$join WHERE 1 / (hashtext(t::text) * 0) = 0") for 1 .. 4;
is(sql("$join WHERE t IS NOT NULL"), 400_000, "run $_ borrows from it") for 1 .. 4;
is(scan('pairs', 0) . ' ' . scan('hot', 0), '100 100', '... and leaves the tables their room');
cmp_ok(shared_kb() - $without, '<=', 12 * 1024, '... within its size');

# A table that was loaded without WAL has no LSNs.
sql("BEGIN; CREATE TABLE bulk (v int); COPY bulk FROM stdin FREEZE;\n1\n2\n\\.\nCOMMIT");
is(scan('bulk', 1), 100, 'pages without an LSN are held');
sql('UPDATE bulk SET v = v + 10; VACUUM bulk');
is(agrees('bulk'), 't', '... until they change');

# The same numbers for the database, the table and its file, and at last the same LSNs.
sql('CREATE DATABASE mould');
sql('CREATE EXTENSION dsquery; CREATE TABLE t AS SELECT 0 AS v; VACUUM t', 'mould');
for ([ 1, 'UPDATE t SET v = 1; VACUUM t;' ], [ 2, 'UPDATE t SET v = 2;' ], [ 0, '' ])
{
	my ($value, $change) = @{$_};

	sql('CREATE DATABASE again TEMPLATE mould STRATEGY file_copy OID 77777');
	is(sql($change . "SELECT v FROM ds_eval('t');" x 2, 'again'),
		"$value\n$value", "database $value under one OID has its own rows");
	sql('DROP DATABASE again');
}

resize('0');
$node->poll_query_until('postgres',
	"SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type = 'client backend'");
is(shared_kb(), $without, 'a size of 0 gives all memory back');

done_testing();
