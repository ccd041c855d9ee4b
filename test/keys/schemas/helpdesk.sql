-- A help desk with several tables of people, and roles that name none of them.
\ir ../filling.sql
CALL pg_temp.make('accounts', 40, 'id bigint PRIMARY KEY = i', $$name text = word(i, 'a')$$, 'plan int = any_of(i, 1, 3)', 'seats int = any_of(i, 2, 40)',
    'owner_id bigint = any_of(i, 3, 600)');
CALL pg_temp.make('users', 600, 'id bigint PRIMARY KEY = i', 'account_id bigint REFERENCES accounts = any_of(i, 4, 40)', $$email text UNIQUE = word(i, 'e')$$,
    'sign_in_count int = early(i, 5, 200)', 'role int = any_of(i, 6, 4)', 'invited_by_id bigint REFERENCES users = nullif(early(i, 7, 100), 1)',
    'failed_attempts int = any_of(i, 8, 5)');
CALL pg_temp.make('categories', 12, 'id bigint PRIMARY KEY = i', $$title text = word(i, 'c')$$, 'position int = i',
    'parent_id bigint REFERENCES categories = CASE WHEN i > 4 THEN any_of(i, 9, 4) END');
CALL pg_temp.make('statuses', 6, 'id bigint PRIMARY KEY = i', $$label text = word(i, 's')$$);
CALL pg_temp.make('tickets', 3000, 'id bigint PRIMARY KEY = i', 'number int = i', 'account_id bigint REFERENCES accounts = any_of(i, 10, 40)',
    'requester_id bigint REFERENCES users = any_of(i, 11, 600)', 'assignee_id bigint REFERENCES users = any_of(i, 12, 25)',
    'category_id bigint REFERENCES categories = any_of(i, 13, 12)', 'status_id bigint REFERENCES statuses = any_of(i, 14, 6)', 'priority int = any_of(i, 15, 4)',
    'comments_count int = early(i, 16, 30)', 'duplicate_of_id bigint REFERENCES tickets = CASE WHEN i % 20 < 1 THEN any_of(i, 17, 3000) END', 'lock_version int = any_of(i, 18, 9)');
CALL pg_temp.make('comments', 8000, 'id bigint PRIMARY KEY = i', 'ticket_id bigint REFERENCES tickets = any_of(i, 19, 3000)', 'author_id bigint REFERENCES users = any_of(i, 20, 600)',
    $$body text = word(i, 'b')$$, 'likes int = early(i, 21, 40)');
CALL pg_temp.make('tags', 30, 'id bigint PRIMARY KEY = i', $$name text = word(i, 't')$$, 'taggings_count int = any_of(i, 22, 300)');
CALL pg_temp.make('tags_tickets', 4000, 'tag_id bigint REFERENCES tags = early(i, 23, 30)', 'ticket_id bigint REFERENCES tickets = any_of(i, 24, 3000)');
CALL pg_temp.make('people', 200, 'id bigint PRIMARY KEY = i', $$name text = word(i, 'p')$$, 'age int = 18 + any_of(i, 25, 50)', $$stripe_id text = word(i, 'st')$$,
    'company_id bigint = any_of(i, 26, 50)');
CALL pg_temp.make('companies', 50, 'id bigint PRIMARY KEY = i', $$name text = word(i, 'co')$$, 'employees int = early(i, 27, 500)',
    'primary_contact_id bigint REFERENCES people = any_of(i, 28, 200)');
CALL pg_temp.make('surveys', 900, 'id bigint PRIMARY KEY = i', 'ticket_id bigint UNIQUE REFERENCES tickets = i * 3', 'stars int = any_of(i, 29, 5)',
    'person_id bigint REFERENCES people = any_of(i, 30, 200)', 'external_id bigint = any_of(i, 31, 2500)');
ALTER TABLE accounts ADD FOREIGN KEY (owner_id) REFERENCES users;
ALTER TABLE people ADD FOREIGN KEY (company_id) REFERENCES companies;
