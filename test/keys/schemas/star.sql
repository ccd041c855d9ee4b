-- A warehouse whose columns begin with their table's initials, and end in "sk".
\ir ../filling.sql
CALL pg_temp.make('date_dim', 1500, 'd_date_sk int PRIMARY KEY = 2450000 + i', $$d_date date = date '2020-01-01' + i$$, 'd_dom int = 1 + i % 30', 'd_moy int = 1 + i / 30 % 12', 'd_week_seq int = 1 + i / 7', 'd_dow int = i % 7');
CALL pg_temp.make('income_band', 20, 'ib_income_band_sk int PRIMARY KEY = i', 'ib_lower_bound int = 10000 * i');
CALL pg_temp.make('household_demographics', 720, 'hd_demo_sk int PRIMARY KEY = i', 'hd_income_band_sk int REFERENCES income_band = 1 + i % 20', 'hd_dep_count int = i % 10', 'hd_vehicle_count int = 1 + i % 4');
CALL pg_temp.make('customer_address', 1000, 'ca_address_sk int PRIMARY KEY = i', $$ca_address_id char(16) = word(i, 'id')$$, 'ca_street_number int = any_of(i, 1, 999)');
CALL pg_temp.make('customer', 2000, 'c_customer_sk int PRIMARY KEY = i', $$c_customer_id char(16) = word(i, 'id')$$, 'c_current_hdemo_sk int REFERENCES household_demographics = any_of(i, 2, 720)',
    'c_current_addr_sk int REFERENCES customer_address = any_of(i, 3, 1000)', 'c_first_sales_date_sk int REFERENCES date_dim = 2450200 + any_of(i, 4, 400)', 'c_birth_day int = any_of(i, 5, 31)', 'c_birth_month int = any_of(i, 6, 12)');
CALL pg_temp.make('item', 1800, 'i_item_sk int PRIMARY KEY = i', $$i_item_id char(16) = word(i / 2, 'id')$$, 'i_class_id int = any_of(i, 7, 16)', 'i_category_id int = any_of(i, 8, 10)', 'i_manufact_id int = any_of(i, 9, 900)');
CALL pg_temp.make('store', 12, 's_store_sk int PRIMARY KEY = i', 's_number_employees int = 200 + any_of(i, 10, 100)', 's_market_id int = any_of(i, 11, 10)', 's_closed_date_sk int REFERENCES date_dim = CASE WHEN i % 4 < 1 THEN 2450900 + i END');
CALL pg_temp.make('promotion', 300, 'p_promo_sk int PRIMARY KEY = i', 'p_item_sk int REFERENCES item = any_of(i, 12, 1800)', 'p_start_date_sk int REFERENCES date_dim = 2450100 + any_of(i, 13, 800)', 'p_response_target int = 1');
CALL pg_temp.make('reason', 35, 'r_reason_sk int PRIMARY KEY = i', $$r_reason_desc text = word(i, 'reason')$$);
CALL pg_temp.make('store_sales', 30000, 'ss_sold_date_sk int REFERENCES date_dim = 2450300 + i / 40', 'ss_item_sk int REFERENCES item = 1 + i * 37 % 1800',
    'ss_customer_sk int REFERENCES customer = any_of(i / 10, 14, 2000)', 'ss_hdemo_sk int REFERENCES household_demographics = any_of(i / 10, 15, 720)',
    'ss_addr_sk int REFERENCES customer_address = any_of(i / 10, 16, 1000)', 'ss_store_sk int REFERENCES store = 2 * any_of(i / 10, 17, 5)',
    'ss_promo_sk int REFERENCES promotion = any_of(i, 18, 300)', 'ss_ticket_number int = 1 + i / 10', 'ss_quantity int = any_of(i, 19, 100)', 'PRIMARY KEY (ss_item_sk, ss_ticket_number)');
CALL pg_temp.make('store_returns', 3000, 'sr_returned_date_sk int REFERENCES date_dim = 2450330 + i / 4', 'sr_item_sk int REFERENCES item = 1 + i * 7 * 37 % 1800',
    'sr_customer_sk int REFERENCES customer = any_of(i * 7 / 10, 14, 2000)', 'sr_reason_sk int REFERENCES reason = any_of(i, 20, 35)', 'sr_ticket_number int = 1 + i * 7 / 10',
    'sr_return_quantity int = early(i, 21, 100)', 'PRIMARY KEY (sr_item_sk, sr_ticket_number)', 'FOREIGN KEY (sr_item_sk, sr_ticket_number) REFERENCES store_sales');
