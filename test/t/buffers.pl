#!/usr/bin/perl
# A scan guesses the buffer of its next block.  Only a new server is sure to hand out
# its buffers in the order that makes the guess right.
use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Fixture qw(start_server load_tables);
use Test::More;

my $node = start_server('main', "shared_buffers = 32MB\nautovacuum = off");
load_tables($node, 20_000);
$node->safe_psql(
	'postgres', qq{
	CREATE FUNCTION kernels(query text, OUT kernel text, OUT has_run boolean)
	RETURNS SETOF record AS '$ENV{DSQUERY_TEST_MODULE}' LANGUAGE c STRICT
	SET max_parallel_workers_per_gather = 0});
$node->restart;

my $scan = "SELECT has_run FROM kernels('σ b < 0 (r)') WHERE kernel = 'BUFFER_GUESS'";
my @guessed = map { $node->safe_psql('postgres', $scan) } 1 .. 6;

is($guessed[0], 'f', 'no guess while blocks are read in');
is($guessed[1], 'f', 'no guess that would keep a usage count from rising');
is($guessed[-1], 't', 'guesses once the usage counts are at the top');

done_testing();
