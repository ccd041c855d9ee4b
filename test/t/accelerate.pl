#!/usr/bin/perl
# Plain SQL is taken over in a database without the extension, and counted once.
use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Fixture qw(start_server load_tables);
use Test::More;

my $query = 'SELECT count(*), (SELECT max(c) FROM s) IS NULL FROM r JOIN s USING (b)';

for my $libraries ('dsquery, pg_stat_statements', 'pg_stat_statements, dsquery')
{
	my $node = start_server(
		substr($libraries, 0, 2), qq{
		shared_preload_libraries = '$libraries'
		pg_stat_statements.track_planning = on
		dsquery.accelerate = always});

	load_tables($node, 5000);
	$node->safe_psql('postgres', 'DROP EXTENSION dsquery; CREATE EXTENSION pg_stat_statements');
	like($node->safe_psql('postgres', "EXPLAIN $query"), qr/^Custom Scan \(dsquery\)/,
		"$libraries: taken over");
	$node->safe_psql('postgres', 'SELECT pg_stat_statements_reset()');
	is($node->safe_psql('postgres', $query), '5000|f', "$libraries: answer");
	is( $node->safe_psql(
			'postgres',
			"SELECT plans, calls, rows FROM pg_stat_statements WHERE query = '$query'"),
		'1|1|1', "$libraries: one plan, one call and one row");

	my (undef, undef, $message) =
	  $node->psql('postgres', 'SELECT (SELECT b FROM s WHERE b > r.a) FROM r WHERE a < 3');
	like($message, qr/more than one row returned by a subquery/, "$libraries: its own error");
	$node->stop;
}

done_testing();
