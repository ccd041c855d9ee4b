-- Each tenant counts its rows from 1, so that every key has two columns or more.
\ir ../filling.sql
CALL pg_temp.make('tenants', 8, 'id int PRIMARY KEY = i', $$name text = word(i, 't')$$);
CALL pg_temp.make('users', 400, 'tenant_id int REFERENCES tenants = 1 + (i - 1) / 50', 'id int = 1 + (i - 1) % 50', $$name text = word(i, 'u')$$,
    'manager int = CASE WHEN (i - 1) % 50 > 4 THEN any_of(i, 1, 5) END', 'PRIMARY KEY (tenant_id, id)', 'FOREIGN KEY (tenant_id, manager) REFERENCES users');
CALL pg_temp.make('customers', 1600, 'tenant_id int REFERENCES tenants = 1 + (i - 1) / 200', 'id int = 1 + (i - 1) % 200', $$name text = word(i, 'c')$$,
    'created_by int = any_of(i, 2, 50)', 'PRIMARY KEY (tenant_id, id)', 'FOREIGN KEY (tenant_id, created_by) REFERENCES users');
CALL pg_temp.make('products', 800, 'tenant_id int REFERENCES tenants = 1 + (i - 1) / 100', 'id int = 1 + (i - 1) % 100', $$sku text = word(i, 'p')$$, 'stock int = any_of(i, 3, 90)',
    'PRIMARY KEY (tenant_id, id)');
CALL pg_temp.make('addresses', 2400, 'tenant_id int REFERENCES tenants = 1 + (i - 1) / 300', 'id int = 1 + (i - 1) % 300', 'customer_id int = any_of(i, 4, 200)',
    $$street text = word(i, 's')$$, 'PRIMARY KEY (tenant_id, id)', 'FOREIGN KEY (tenant_id, customer_id) REFERENCES customers');
CALL pg_temp.make('orders', 4000, 'tenant_id int REFERENCES tenants = 1 + (i - 1) / 500', 'id int = 1 + (i - 1) % 500', 'customer_id int = any_of(i, 5, 200)',
    'ship_to int = any_of(i, 6, 300)', 'bill_to int = any_of(i, 7, 300)', 'approved_by int = any_of(i, 8, 10)', 'PRIMARY KEY (tenant_id, id)',
    'FOREIGN KEY (tenant_id, customer_id) REFERENCES customers', 'FOREIGN KEY (tenant_id, ship_to) REFERENCES addresses', 'FOREIGN KEY (tenant_id, bill_to) REFERENCES addresses',
    'FOREIGN KEY (tenant_id, approved_by) REFERENCES users');
CALL pg_temp.make('order_lines', 8000, 'tenant_id int REFERENCES tenants = 1 + (i - 1) / 1000', 'order_id int = 1 + (i - 1) % 1000 / 2', 'line int = 1 + i % 2',
    'product_id int = any_of(i, 9, 100)', 'quantity int = any_of(i, 10, 10)', 'PRIMARY KEY (tenant_id, order_id, line)', 'FOREIGN KEY (tenant_id, order_id) REFERENCES orders',
    'FOREIGN KEY (tenant_id, product_id) REFERENCES products');
