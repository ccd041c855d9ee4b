#!/usr/bin/perl
# Views keep their answer through pg_dump, pg_restore and pg_upgrade.
use strict;
use warnings FATAL => 'all';

use FindBin;
use lib $FindBin::RealBin;

use Fixture qw(start_server);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $old = start_server('old', '');

# The database's owner is no superuser, and puts the extension in a schema of its own.
$old->safe_psql('postgres', 'CREATE ROLE owner; CREATE DATABASE shop OWNER owner');
$old->safe_psql(
	'shop', q{
	SET ROLE owner;
	CREATE SCHEMA "odd schema";
	CREATE SCHEMA app;
	CREATE EXTENSION dsquery SCHEMA "odd schema";
	SET search_path = app, "odd schema";

	CREATE TYPE mood AS ENUM ('sad', 'glad');
	CREATE TABLE r (a int, b int, m mood);
	CREATE TABLE "S" (b int, c text);
	INSERT INTO r VALUES (1, 1, 'glad'), (1, 1, 'glad'), (2, 1, 'sad'), (3, 2, 'glad');
	INSERT INTO "S" VALUES (1, 'one'), (3, 'three');
	CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql IMMUTABLE RETURN 2 * $1;
	CREATE OPERATOR @@@ (function = int4mul, leftarg = int, rightarg = int);
	CREATE AGGREGATE product(int) (sfunc = int4mul, stype = int);

	CREATE VIEW plain AS
	SELECT * FROM ds_eval($$ π twice(a) → t, a @@@ 5 → f, c σ m = 'glad'::mood (r ⋈ "S") $$);
	CREATE MATERIALIZED VIEW kept AS SELECT * FROM ds_eval('γ b; product(twice(a)) → p (r)');
	CREATE VIEW stacked AS SELECT * FROM ds_eval('kept ▷ "S"');
	CREATE VIEW in_sql AS SELECT t.*, u.n
	FROM ds_eval('SELECT a, twice(sum($2)::int), $1 FROM r NATURAL JOIN "S" WHERE m = $1 GROUP BY a',
		'glad'::mood, 2) t, ds_eval('π a @@@ $1 → n σ a = $2 (r)', t.twice, '3') u;
	CREATE FUNCTION has(n int) RETURNS bool RETURN ds_holds('SELECT FROM plain WHERE f = $1', n);
	CREATE TABLE saved (query ds_expr);
	INSERT INTO saved VALUES ('π b (r) − π b ("S") -- as written');

	-- A natural join would now match on c too.
	ALTER TABLE r ADD c text DEFAULT 'other';
});

sub check_views
{
	my ($node, $database, $name) = @_;

	is( $node->safe_psql(
			$database, q{
			TABLE app.plain;
			SELECT * FROM app.kept ORDER BY b;
			REFRESH MATERIALIZED VIEW app.kept;
			TABLE app.stacked;
			SELECT *, app.has(5), app.has(6) FROM app.in_sql;
			SET search_path = app, "odd schema";
			SELECT query, ds_eval FROM saved, ds_eval(query)}),
		join("\n",
			'2|5|one', '1|16', '2|6', '2|6', '1|8|glad|24|t|f',
			'π b (r) − π b ("S") -- as written|{"b": 2}'),
		"$name: answers");
	my (undef, undef, $error) = $node->psql($database, 'DROP TABLE app."S"');
	like($error, qr/view app.plain depends on table/, "$name: dependencies");
	return;
}

check_views($old, 'shop', 'original');

my $dump = PostgreSQL::Test::Utils::tempdir() . '/shop.dump';
$old->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'shop' ], 'pg_dump');
for my $jobs (1, 2)
{
	$old->safe_psql('postgres', "CREATE DATABASE restored_$jobs");
	$old->command_ok(
		[ 'pg_restore', '--exit-on-error', "--jobs=$jobs", "--dbname=restored_$jobs", $dump ],
		"pg_restore, $jobs jobs");
	check_views($old, "restored_$jobs", "restored by $jobs jobs");
}

my $new = PostgreSQL::Test::Cluster->new('new');
$new->init(extra => [ '--encoding=UTF8', '--no-locale' ]);
$old->stop;
chdir $PostgreSQL::Test::Utils::tmp_check or BAIL_OUT("could not change directory: $!");
command_ok(
	[
		'pg_upgrade', '--no-sync',
		'--old-bindir' => $old->config_data('--bindir'),
		'--old-datadir' => $old->data_dir,
		'--new-datadir' => $new->data_dir,
		'--old-port' => $old->port,
		'--new-port' => $new->port,
		'--socketdir' => $new->host
	],
	'pg_upgrade');
$new->start;
check_views($new, 'shop', 'upgraded');

done_testing();
