-- Names of six letters, of which the first two stand for the table.
\ir ../filling.sql
CALL pg_temp.make('cusmst', 700, 'cmcust numeric(7) PRIMARY KEY = 1000 + i', $$cmname char(30) = word(i, 'c')$$, 'cmslsm numeric(3) = any_of(i, 1, 25)',
    'cmterm char(2) = letters(any_of(i, 2, 6))', 'cmstat char(2) = letters(100 + any_of(i, 3, 40))', 'cmcrlm numeric(9) = 500 * any_of(i, 4, 20)');
CALL pg_temp.make('slsmst', 25, 'smslsm numeric(3) PRIMARY KEY = i', $$smname char(30) = word(i, 's')$$, 'smcomm numeric(2) = any_of(i, 5, 10)', 'smwhse numeric(2) = any_of(i, 6, 5)');
CALL pg_temp.make('trmmst', 6, 'tmterm char(2) PRIMARY KEY = letters(i)', 'tmdays numeric(3) = 15 * i');
CALL pg_temp.make('stamst', 50, 'ststat char(2) PRIMARY KEY = letters(100 + i)', $$stname char(20) = word(i, 'st')$$);
CALL pg_temp.make('whsmst', 5, 'wmwhse numeric(2) PRIMARY KEY = i', $$wmname char(20) = word(i, 'w')$$);
CALL pg_temp.make('itmmst', 400, $$imitem char(12) PRIMARY KEY = word(i, 'it')$$, $$imdesc char(20) = word(i, 'id')$$, 'imvend numeric(5) = any_of(i, 7, 60)',
    'impack numeric(3) = any_of(i, 8, 24)');
CALL pg_temp.make('vndmst', 60, 'vmvend numeric(5) PRIMARY KEY = i', $$vmname char(20) = word(i, 'v')$$, 'vmlead numeric(3) = any_of(i, 9, 45)');
CALL pg_temp.make('ordhdr', 2000, 'ohordn numeric(7) PRIMARY KEY = 50000 + i', 'ohcust numeric(7) REFERENCES cusmst = 1000 + any_of(i, 10, 700)',
    'ohshto numeric(7) REFERENCES cusmst = 1000 + any_of(i, 11, 700)', 'ohslsm numeric(3) REFERENCES slsmst = any_of(i, 12, 25)',
    'ohwhse numeric(2) REFERENCES whsmst = any_of(i, 13, 5)');
CALL pg_temp.make('orddtl', 6000, 'odordn numeric(7) REFERENCES ordhdr = 50001 + (i - 1) / 3', 'odline numeric(3) = 1 + (i - 1) % 3',
    $$oditem char(12) REFERENCES itmmst = word(any_of(i, 14, 400), 'it')$$, 'odqord numeric(5) = any_of(i, 15, 25)', 'PRIMARY KEY (odordn, odline)');
CALL pg_temp.make('shpdtl', 3000, 'sdship numeric(7) PRIMARY KEY = i', 'sdordn numeric(7) = 50001 + (2 * i - 1) / 3', 'sdline numeric(3) = 1 + (2 * i - 1) % 3',
    'sdqshp numeric(5) = any_of(i, 16, 25)', 'FOREIGN KEY (sdordn, sdline) REFERENCES orddtl');
ALTER TABLE cusmst ADD FOREIGN KEY (cmslsm) REFERENCES slsmst;
ALTER TABLE cusmst ADD FOREIGN KEY (cmterm) REFERENCES trmmst;
ALTER TABLE cusmst ADD FOREIGN KEY (cmstat) REFERENCES stamst;
ALTER TABLE slsmst ADD FOREIGN KEY (smwhse) REFERENCES whsmst;
ALTER TABLE itmmst ADD FOREIGN KEY (imvend) REFERENCES vndmst;
