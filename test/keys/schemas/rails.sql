-- A shop as Rails would name it: plural tables, "id", and counters that look like keys.
\ir ../filling.sql
CALL pg_temp.make('countries', 40, 'id bigint PRIMARY KEY = i', 'iso char(2) UNIQUE = letters(i)', $$name text = word(i, 'country')$$);
CALL pg_temp.make('users', 500, 'id bigint PRIMARY KEY = i', $$email text UNIQUE = word(i, 'mail')$$, 'sign_in_count int = early(i, 1, 60)',
    'role int = any_of(i, 2, 3)', 'invited_by_id bigint REFERENCES users = CASE WHEN i > 50 THEN any_of(i, 3, i - 1) END', 'age int = 17 + any_of(i, 4, 60)');
CALL pg_temp.make('profiles', 420, 'id bigint PRIMARY KEY = i', 'user_id bigint UNIQUE REFERENCES users = i + i / 6', $$bio text = word(i, 'bio')$$);
CALL pg_temp.make('addresses', 700, 'id bigint PRIMARY KEY = i', 'user_id bigint REFERENCES users = any_of(i, 5, 500)',
    'country_id bigint REFERENCES countries = early(i, 6, 40)', 'floor int = any_of(i, 7, 12)', 'zip text = 10000 + any_of(i, 8, 80000)');
CALL pg_temp.make('categories', 30, 'id bigint PRIMARY KEY = i', 'parent_id bigint REFERENCES categories = CASE WHEN i > 5 THEN any_of(i, 9, 5) END', 'position int = i', 'lft int = 2 * i');
CALL pg_temp.make('products', 300, 'id bigint PRIMARY KEY = i', 'category_id bigint REFERENCES categories = 5 + any_of(i, 10, 25)',
    $$sku text UNIQUE = word(i, 'sku')$$, 'stock int = any_of(i, 11, 300)', 'price_cents int = any_of(i, 12, 3000)', 'created_by bigint REFERENCES users = any_of(i, 13, 4)');
CALL pg_temp.make('order_statuses', 5, 'id int PRIMARY KEY = i', $$label text = word(i, 'status')$$);
CALL pg_temp.make('orders', 3000, 'id bigint PRIMARY KEY = i', 'user_id bigint REFERENCES users = early(i, 14, 500)', 'status_id int REFERENCES order_statuses = any_of(i, 15, 5)',
    'billing_address_id bigint REFERENCES addresses = any_of(i, 16, 700)', 'shipping_address_id bigint REFERENCES addresses = any_of(i, 17, 700)',
    'lock_version int = early(i, 18, 5)', 'items_count int = any_of(i, 19, 8)', $$placed_on date = date '2024-01-01' + i / 10$$);
CALL pg_temp.make('line_items', 12000, 'id bigint PRIMARY KEY = i', 'order_id bigint REFERENCES orders = 1 + (i - 1) / 4',
    'product_id bigint REFERENCES products = early(i, 20, 300)', 'quantity int = any_of(i, 21, 5)', 'line_number int = 1 + i % 4');
CALL pg_temp.make('reviews', 480, 'id bigint PRIMARY KEY = i', 'product_id bigint REFERENCES products = any_of(i, 22, 300)',
    'author_id bigint REFERENCES users = any_of(i, 23, 500)', 'rating int = any_of(i, 24, 5)', 'helpful int = early(i, 25, 25)');
CALL pg_temp.make('tags', 30, 'id bigint PRIMARY KEY = i', $$name text = word(i, 'tag')$$);
CALL pg_temp.make('products_tags', 600, 'product_id bigint REFERENCES products = 1 + (i - 1) / 2', 'tag_id bigint REFERENCES tags = 1 + i * 7 % 30');
CALL pg_temp.make('payments', 2800, 'id bigint PRIMARY KEY = i', 'order_id bigint REFERENCES orders = i + i / 15', 'gateway int = any_of(i, 26, 2)', 'external_id bigint = 700000 + 13 * i');
