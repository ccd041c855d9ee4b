-- A wholesaler whose keys grow by a column at each level, with names of a letter or two.
\ir ../filling.sql
CALL pg_temp.make('warehouse', 4, 'w_id int PRIMARY KEY = i', 'w_tax numeric = i / 100.0');
CALL pg_temp.make('district', 40, 'd_id int = 1 + i % 10', 'd_w_id int REFERENCES warehouse = 1 + (i - 1) / 10', 'd_next_o_id int = 301', 'PRIMARY KEY (d_w_id, d_id)');
CALL pg_temp.make('customer', 4000, 'c_id int = 1 + (i - 1) / 40', 'c_d_id int = 1 + i % 10', 'c_w_id int = 1 + i / 10 % 4', 'c_payment_cnt int = any_of(i, 1, 4)',
    'PRIMARY KEY (c_w_id, c_d_id, c_id)', 'FOREIGN KEY (c_w_id, c_d_id) REFERENCES district');
CALL pg_temp.make('orders', 12000, 'o_id int = 1 + (i - 1) / 40', 'o_d_id int = 1 + i % 10', 'o_w_id int = 1 + i / 10 % 4', 'o_c_id int = any_of(i, 2, 100)', 'o_carrier_id int = any_of(i, 3, 7)',
    'o_ol_cnt int = 3', 'PRIMARY KEY (o_w_id, o_d_id, o_id)', 'FOREIGN KEY (o_w_id, o_d_id, o_c_id) REFERENCES customer');
CALL pg_temp.make('item', 1000, 'i_id int PRIMARY KEY = i', 'i_im_id int = any_of(i, 4, 200)', 'i_price numeric = any_of(i, 5, 9000) / 100.0');
CALL pg_temp.make('stock', 4000, 's_i_id int REFERENCES item = 1 + (i - 1) / 4', 's_w_id int REFERENCES warehouse = 1 + i % 4', 's_quantity int = any_of(i, 6, 100)', 'PRIMARY KEY (s_w_id, s_i_id)');
CALL pg_temp.make('order_line', 36000, 'ol_o_id int = 1 + (i - 1) % 12000 / 40', 'ol_d_id int = 1 + i % 10', 'ol_w_id int = 1 + i / 10 % 4', 'ol_number int = 1 + (i - 1) / 12000',
    'ol_i_id int = any_of(i, 7, 1000)', 'ol_supply_w_id int = any_of(i, 8, 4)', 'ol_quantity int = any_of(i, 9, 10)', 'PRIMARY KEY (ol_w_id, ol_d_id, ol_o_id, ol_number)',
    'FOREIGN KEY (ol_w_id, ol_d_id, ol_o_id) REFERENCES orders', 'FOREIGN KEY (ol_supply_w_id, ol_i_id) REFERENCES stock');
