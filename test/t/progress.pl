#!/usr/bin/perl
# With dsquery.progress_interval set, long work reports its round and the share done.
use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Fixture qw(start_server load_tables);
use Test::More;

my $node = start_server('main', '');
load_tables($node, 50_000);

# Each of two rounds takes a second at least.
$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION slow(i bigint) RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
	RETURN CASE WHEN i % 500 = 0 THEN pg_sleep(0.01) IS NOT NULL ELSE true END});
my $query = "SELECT count(*) FROM ds_eval('
	γ total % 7; count(*) σ slow(total) γ b; sum(a) → total σ slow(a) (r)')";

sub notices
{
	my ($settings) = @_;
	my ($status, $answer, $messages) = $node->psql('postgres', "$settings; $query");

	is("$status $answer", '0 7', "$settings: answer");
	return split /\n/, $messages;
}

is(scalar notices('RESET dsquery.progress_interval'), 0, 'silent by default');
is(scalar notices("SET dsquery.progress_interval = '1h'"), 0, 'silent before the interval');

for my $settings ('max_parallel_workers_per_gather = 0',
	'max_parallel_workers_per_gather = 2', 'parallel_leader_participation = off')
{
	my @notices = notices("SET dsquery.progress_interval = '20ms'; SET $settings");
	my @steps = map { /NOTICE: .*round (\d+) of 2\D+(\d+)%/ ? 1000 * $1 + $2 : () } @notices;
	my %distinct = map { $_ => 1 } @steps;

	is(scalar @steps, scalar @notices, "$settings: each names a round and a share")
	  or diag(join "\n", @notices);
	cmp_ok(scalar keys %distinct, '>', 2, "$settings: the share moves");
	is_deeply(\@steps, [ sort { $a <=> $b } @steps ], "$settings: never backwards");
}

my (undef, $answer, $messages) = $node->psql(
	'postgres', "SET dsquery.progress_interval = '20ms';
	SELECT * FROM ds_eval('iterate t = π 0 → n {()} then π n + 500 σ slow(n) t times 30; t')");
my @iterations = $messages =~ /NOTICE: .*loop, iteration (\d+)/g;

is($answer, 15_000, 'a loop: answer');
cmp_ok(scalar @iterations, '>', 2, 'a loop: notices give the iteration');
is_deeply(\@iterations, [ sort { $a <=> $b } @iterations ], 'a loop: never backwards');

done_testing();
