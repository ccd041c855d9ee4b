#!/usr/bin/perl
# However a query is stopped, and in whatever phase, it ends and leaves nothing behind.
use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Fixture qw(start_server load_tables);
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time usleep);

# With mmap, each shared segment is a file that we can count.
my $node = start_server('main',
	"dynamic_shared_memory_type = mmap\nwork_mem = 1MB\nautovacuum = off");
my $rows = 200_000;
load_tables($node, $rows);
$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION slow(int) RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
	RETURN pg_sleep($1) IS NOT NULL});

my $workers = "pg_stat_activity WHERE backend_type = 'parallel worker'";
my $session = $node->background_psql('postgres', on_error_stop => 0);
my $leader = $session->query('SELECT pg_backend_pid()');

sub files
{
	my ($directory) = @_;
	my @files = glob($node->data_dir . "/$directory/*");

	return scalar @files;
}

sub await
{
	my ($condition) = @_;

	$node->poll_query_until('postgres', "SELECT $condition")
	  or BAIL_OUT("timed out waiting for $condition");
	return;
}

sub start_query
{
	my ($algebra) = @_;

	$session->query_until(qr/started/,
		"\\echo started\nSELECT * FROM ds_eval('$algebra') OFFSET 1e12;\n");
	return;
}

# The SQLSTATE of the statement that was sent last, once it has ended.
sub outcome
{
	return scalar $session->query('\echo :SQLSTATE');
}

sub leftovers
{
	await("count(*) = 0 FROM $workers");
	my $locks = $node->safe_psql('postgres',
		"SELECT count(*) FROM pg_locks WHERE relation IN ('r'::regclass, 's'::regclass)");

	return { locks => $locks, files => files('base/pgsql_tmp'), segments => files('pg_dynshmem') };
}

# A session's first parallel query makes a segment that it then keeps.
start_query('r ⋈ s');
is(outcome(), '00000', 'undisturbed');
my $idle = { %{ leftovers() }, locks => 0, files => 0 };

sub ends_with
{
	my ($sqlstate, $name) = @_;

	is(outcome(), $sqlstate, $name);
	is_deeply(leftovers(), $idle, "$name: nothing is left");
	return;
}

# Each would run for hours.
my %endless = (
	'reading' => 'σ slow(a) (r) ⋈ s',
	'a set-returning function' => 'γ count(*) (π generate_series(a::int8, 1e15::int8) (r))',
	'a product filtered to nothing' => 'σ a + length(c) < 0 (r × s)',
	'a counted product' => 'γ count(*) (r × s × ρ t (r))',
	'a product that is kept' => 'r × s',
	'one key' => 'r ▷ a * 0 = s.b * 0 ∧ a + s.b < 0 s',
	'a later round' => 'σ slow(n::int) γ c; count(*) → n (r ⋈ s)',
	'a recursion' => 'recursive t = π a::int8 r ∪ π a + 200000 t; γ count(*) (t)',
	'a recursion of one row' => 'bag { recursive t = {()} ∪ t; γ count(*) (t) }',
	'an iteration' => 'iterate t = r then t ⋉ t.a = u.b ρ u t times 1000000000000; t',
	'a ranker' => 'SELECT r.a, s.b FROM r, s ORDER BY r.a + s.b LIMIT 1',
	'a native plan' => 'SELECT m, count(*) FROM (SELECT max(a) OVER (ROWS slow(9999)::int PRECEDING) m'
	  . ' FROM r JOIN s USING (b)) t GROUP BY m');

for my $count (0, 2)
{
	$session->query("SET max_parallel_workers_per_gather = $count");
	$session->query("SET statement_timeout = '300ms'");
	for my $phase (sort keys %endless)
	{
		start_query($endless{$phase});
		ends_with('57014', "timeout in $phase, $count workers");
	}
	$session->query('RESET statement_timeout');

	# Timeouts spread over a whole run meet the short phases too.
	my $query = 'τ c γ c; count(distinct a) ((r ⋈ s) ∪ (r ⟗ s))';
	my $start = time;
	start_query($query);
	ends_with('00000', "whole run, $count workers");
	my $duration = time - $start;
	for my $share (0.002, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9)
	{
		$session->query('SET statement_timeout = ' . (1 + int(1000 * $duration * $share)));
		start_query($query);
		like(outcome(), qr/^(57014|00000)$/, "timeout at $share of a run");
		$session->query('RESET statement_timeout');
		is_deeply(leftovers(), $idle, "timeout at $share of a run: nothing is left");
	}
}

sub signal_running
{
	my ($phase, $signal) = @_;

	start_query($endless{$phase});
	await("count(*) = 2 FROM $workers");
	usleep(100_000);
	$node->safe_psql('postgres', "SELECT $signal");
	return;
}

for my $phase ('reading', 'a product filtered to nothing', 'a later round', 'a native plan')
{
	signal_running($phase, "pg_cancel_backend($leader)");
	ends_with('57014', "cancel in $phase");
	signal_running($phase, "pg_terminate_backend(min(pid)) FROM $workers");
	ends_with('57P01', "worker terminated in $phase");
}

$session->query('SET parallel_leader_participation = off');
start_query('σ 1 / (a - 150000) > length(c) (r ⋈ s)');
ends_with('22012', 'error in a worker');
$session->query('RESET parallel_leader_participation');

# Another query holds every worker.
signal_running('reading', '');
is( $node->safe_psql(
		'postgres', "SET max_parallel_workers = 2; SELECT count(*) FROM ds_eval('r ⋈ s')"),
	$rows,
	'no worker is free');
$node->safe_psql('postgres', "SELECT pg_cancel_backend($leader)");
ends_with('57014', 'workers given back');

# A limit on the size of files stands in for a full disk and a full /dev/shm.
SKIP:
{
	skip 'prlimit is not installed', 5
	  unless eval { run_log([ 'prlimit', "--pid=$leader", '--fsize=262144:' ]) };
	for my $count (0, 2)
	{
		$session->query("SET max_parallel_workers_per_gather = $count");
		$session->query('SET log_min_messages = panic; SET log_statement = none');
		start_query('r ⋈ s');
		like(outcome(), qr/^(5[38]...|XX000)$/, "no room, $count workers");
		is_deeply(leftovers(), $idle, "no room, $count workers: nothing is left");
	}
	ok(run_log([ 'prlimit', "--pid=$leader", '--fsize=unlimited:' ]), 'room again');
}

is($session->query("SELECT count(*) FROM ds_eval('r ⋈ s')"), $rows, 'the session goes on');

signal_running('a product that is kept', "pg_terminate_backend($leader)");
await("count(*) = 0 FROM pg_stat_activity WHERE pid = $leader");
my $remains = leftovers();
is($remains->{locks} + $remains->{files}, 0, 'leader terminated: no lock or file is left');
cmp_ok($remains->{segments}, '<=', $idle->{segments}, 'leader terminated: no segment is left');
$session->{run}->kill_kill;

unlike(slurp_file($node->logfile), qr/WARNING|terminated by signal/, 'no leak or crash was logged');
done_testing();
