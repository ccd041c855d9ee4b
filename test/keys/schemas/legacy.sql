-- A firm's old system: German, abbreviated, and with the client in most keys.
\ir ../filling.sql
CALL pg_temp.make('mandant', 3, 'mandt smallint PRIMARY KEY = 100 * i', $$bez text = word(i, 'm')$$);
CALL pg_temp.make('land', 25, 'lkz char(2) PRIMARY KEY = letters(7 * i)', $$bez text = word(i, 'l')$$);
CALL pg_temp.make('waehrung', 6, $$wkz char(3) PRIMARY KEY = letters(i) || 'X'$$, 'stellen int = 2');
CALL pg_temp.make('kunde', 900, 'mandt smallint REFERENCES mandant = 100 * (1 + i % 3)', 'kdnr int = 10000 + i / 2', 'lkz char(2) REFERENCES land = letters(7 * early(i, 1, 25))',
    'zahlziel int = 10 * any_of(i, 2, 3)', 'PRIMARY KEY (mandt, kdnr)');
CALL pg_temp.make('warengruppe', 15, 'wgr int PRIMARY KEY = i', $$bez text = word(i, 'w')$$);
CALL pg_temp.make('artikel', 400, $$artnr varchar(12) PRIMARY KEY = 'A-' || 3 * i$$, 'wgr int REFERENCES warengruppe = any_of(i, 3, 15)', 'gewicht int = any_of(i, 4, 900)', 'bestand int = early(i, 5, 200)');
CALL pg_temp.make('mitarbeiter', 35, 'persnr int PRIMARY KEY = i', 'vorgesetzter int REFERENCES mitarbeiter = CASE WHEN i > 1 THEN 1 + i / 7 END', 'urlaubstage int = 24 + any_of(i, 6, 6)');
CALL pg_temp.make('auftrag', 3000, 'mandt smallint REFERENCES mandant = 100 * (1 + any_of(i, 7, 900) % 3)', 'aufnr int = i', 'kdnr int = 10000 + any_of(i, 7, 900) / 2',
    $$waehrung char(3) REFERENCES waehrung = letters(early(i, 8, 6)) || 'X'$$, 'sachbearbeiter int REFERENCES mitarbeiter = any_of(i, 9, 35)', 'PRIMARY KEY (mandt, aufnr)', 'FOREIGN KEY (mandt, kdnr) REFERENCES kunde');
CALL pg_temp.make('aufpos', 9000, 'mandt smallint REFERENCES mandant = 100 * (1 + any_of(1 + (i - 1) / 3, 7, 900) % 3)', 'aufnr int = 1 + (i - 1) / 3', 'posnr int = 1 + i % 3',
    $$artnr varchar(12) REFERENCES artikel = 'A-' || 3 * early(i, 10, 400)$$, 'menge int = any_of(i, 11, 20)', 'PRIMARY KEY (mandt, aufnr, posnr)', 'FOREIGN KEY (mandt, aufnr) REFERENCES auftrag');
CALL pg_temp.make('lieferung', 4000, 'liefnr int PRIMARY KEY = i', 'mandt smallint = 100 * (1 + any_of(1 + (2 * i - 1) / 3, 7, 900) % 3)', 'aufnr int = 1 + (2 * i - 1) / 3', 'posnr int = 1 + 2 * i % 3',
    'pakete int = early(i, 12, 9)', 'FOREIGN KEY (mandt, aufnr, posnr) REFERENCES aufpos');
