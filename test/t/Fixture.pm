# What the TAP tests share: a server with the extension, and tables to keep it busy.
package Fixture;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(start_server load_tables);

sub start_server
{
	my ($name, $settings, @init) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(extra => [ '--encoding=UTF8', '--no-locale' ], @init);
	$node->append_conf('postgresql.conf',
		"jit = off\nmin_parallel_table_scan_size = 0\n$settings");
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION dsquery');
	return $node;
}

# Every row of r has one partner in s.
sub load_tables
{
	my ($node, $rows) = @_;

	$node->safe_psql(
		'postgres', qq{
		CREATE TABLE r (a int PRIMARY KEY, b int);
		CREATE TABLE s (b int PRIMARY KEY, c text);
		INSERT INTO r SELECT i, $rows + 1 - i FROM generate_series(1, $rows) i;
		INSERT INTO s SELECT i, md5(i::text) FROM generate_series(1, $rows) i;
		VACUUM ANALYZE});
	return;
}

1;
