#!/usr/bin/perl
# A hot standby gives the primary's answer, with workers and temporary files too.
use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Fixture qw(start_server load_tables);
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = start_server('primary', 'work_mem = 64kB', allows_streaming => 1);
load_tables($primary, 30_000);
$primary->backup('base');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

$primary->safe_psql('postgres', 'DELETE FROM r WHERE a % 3 = 0');
$primary->wait_for_catchup($standby);

my $digest = 'SELECT count(*), sum(hashtext(t::text)) FROM';
my $answer = $primary->safe_psql('postgres', "$digest (SELECT r.*, c FROM r NATURAL JOIN s) t");

for my $workers (0, 2)
{
	my $ask = sub {
		$standby->safe_psql('postgres', "SET max_parallel_workers_per_gather = $workers; $_[0]");
	};

	is($ask->("$digest ds_eval('r ⋈ s') t"), $answer, "ds_eval, $workers workers");
	is($ask->("SELECT equal, rows FROM ds_compare('r ⋈ s')"),
		't|20000', "ds_compare, $workers workers");
	is( $ask->(
			q{SELECT run -> 'workers_launched', run -> 'blocks_written' > '0'
			  FROM ds_explain('r ⋈ s', true, 'json') line, CAST(line AS jsonb) run}),
		"$workers|t",
		"$workers workers started, and files were written");
}

done_testing();
