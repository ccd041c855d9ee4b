#!/usr/bin/perl
# Plain SQL under dsquery.accelerate, as an administrator meets it: how the library is
# loaded, what it says of its choice, and what the statistics make of its work.
use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Fixture qw(start_server load_tables);
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

my $ROWS = 100_000;
my $report = 'SELECT count(*), (SELECT max(c) FROM s) IS NULL FROM r JOIN s USING (b)';
my $ours = qr/^Custom Scan \(dsquery\)/;

sub start_without_extension
{
	my ($name, $settings) = @_;
	my $node = start_server($name, "autovacuum = off\n$settings");

	load_tables($node, $ROWS);
	$node->safe_psql('postgres', 'DROP EXTENSION dsquery');
	return $node;
}

sub messages
{
	my ($node, $sql) = @_;
	my (undef, undef, $messages) =
	  $node->psql('postgres', "SET client_min_messages = debug1; $sql");

	return $messages;
}

for my $libraries ('dsquery, pg_stat_statements', 'pg_stat_statements, dsquery')
{
	my $node = start_without_extension(
		substr($libraries, 0, 2), qq{
		shared_preload_libraries = '$libraries'
		pg_stat_statements.track = all
		pg_stat_statements.track_planning = on});

	$node->safe_psql('postgres', 'CREATE EXTENSION pg_stat_statements');
	my $pages = $node->safe_psql('postgres',
		"SELECT sum(relpages) FROM pg_class WHERE relname IN ('r', 's')");
	for my $mode ('auto', 'always')
	{
		local $ENV{PGOPTIONS} = "-c dsquery.accelerate=$mode";

		like($node->safe_psql('postgres', "EXPLAIN $report"),
			$ours, "$libraries, $mode: taken over");
		$node->safe_psql('postgres', 'SELECT pg_stat_statements_reset()');
		is($node->safe_psql('postgres', $report), "$ROWS|f", "$libraries, $mode: answer");
		is( $node->safe_psql(
				'postgres', qq{
				SELECT query, plans, calls, rows, shared_blks_hit + shared_blks_read >= $pages
				FROM pg_stat_statements WHERE query !~ 'pg_stat_statements'}),
			"$report|1|1|1|t",
			"$libraries, $mode: one entry, with its plan, call, row and all its pages");
	}
	like(
		messages(
			$node, q{SET dsquery.accelerate = always;
			SELECT (SELECT b FROM s WHERE b > r.a) FROM r WHERE a < 3}),
		qr/more than one row returned by a subquery/,
		"$libraries: its own error");
	$node->stop;
}

my $node = start_without_extension('session', q{});

unlike($node->safe_psql('postgres', "SET dsquery.accelerate = auto; EXPLAIN $report"),
	$ours, 'the setting alone does nothing');
$node->safe_psql(
	'postgres', q{
	CREATE TABLE t (c text, n bigint);
	CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM r JOIN s USING (b) WITH NO DATA;
	CREATE EXTENSION file_fdw;
	CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
	CREATE FOREIGN TABLE f (b int) SERVER files OPTIONS (filename '/dev/null');
	ALTER DATABASE postgres SET session_preload_libraries = dsquery, auto_explain;
	ALTER DATABASE postgres SET dsquery.accelerate = auto});
like($node->safe_psql('postgres', "EXPLAIN $report"), $ours, 'loaded for a database');

for my $command (
	"COPY ($report) TO STDOUT",
	"CREATE TABLE copied (n, b) AS $report",
	'REFRESH MATERIALIZED VIEW m',
	'INSERT INTO t SELECT max(c), count(*) FROM r JOIN s USING (b)')
{
	like(messages($node, $command), qr/DEBUG:  dsquery takes the statement over/, $command);
}
is($node->safe_psql('postgres', 'SELECT copied.n, count, t.n FROM copied, m, t'),
	"$ROWS|$ROWS|$ROWS", 'what they stored');

my %reasons = (
	'SELECT * FROM r WHERE a = 1' => 'it reads one row by its key',
	'SELECT * FROM r WHERE a < 9' => 'its plan is cheap',
	'TABLE s' => 'the rounds would cost \d+, .* not 1.5 times as much',
	'UPDATE t SET n = 0' => 'it writes',
	"DECLARE c CURSOR WITH HOLD FOR $report" => 'it is a cursor',
	'SELECT * FROM r JOIN s USING (b) FOR SHARE' => 'it locks rows',
	"$report WHERE random() < 2" => 'it calls a volatile function, .*',
	"$report LEFT JOIN f USING (b)" => 'its plan has a node of another extension',
	'SELECT c, count(*) FROM r JOIN s USING (b) GROUP BY c OFFSET 99999' =>
	  'no ORDER BY settles which rows a LIMIT or OFFSET keeps');
for my $query (sort keys %reasons)
{
	like(messages($node, "EXPLAIN $query"),
		qr/DEBUG:  dsquery leaves the statement to PostgreSQL: $reasons{$query}$/m, $query);
}

# Each page of a table counts, whoever reads it.  A new process also reads the catalog.
my $scan = 'SELECT b % 10, count(*) FROM r GROUP BY 1';
my $pages = $node->safe_psql('postgres', "SELECT relpages FROM pg_class WHERE relname = 'r'");
for my $workers (0, 2)
{
	my $plan = decode_json(
		$node->safe_psql(
			'postgres', qq{
			SET max_parallel_workers_per_gather = $workers; SET parallel_setup_cost = 0;
			EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) $scan}))->[0]{Plan};
	my $counted = $plan->{'Shared Hit Blocks'} + $plan->{'Shared Read Blocks'};

	like($plan->{Rounds}, qr/Workers: $workers planned/, "$workers workers");
	ok($counted >= $pages && $counted < $pages + 100 + 300 * $workers,
		"$workers workers: $counted buffers for $pages pages");
}

my $offset = -s $node->logfile;
$node->safe_psql('postgres',
	"SET auto_explain.log_min_duration = 0; SET auto_explain.log_analyze = on; $report");
my $log = slurp_file($node->logfile, $offset);
is(scalar(() = $log =~ /duration: .* plan:/g), 1, 'auto_explain logs one plan');
like($log, qr/Custom Scan \(dsquery\).*actual.*Round 1/s, 'with its rounds');

done_testing();
