-- Natural keys, and references that have no mark of one.
\ir ../filling.sql
CALL pg_temp.make('department', 15, 'code varchar(4) PRIMARY KEY = letters(i)', $$title text = word(i, 'd')$$, 'chair int = 100 + i * 5', $$building text = 'B' || any_of(i, 1, 9)$$);
CALL pg_temp.make('building', 9, $$abbr text PRIMARY KEY = 'B' || i$$, 'floors int = any_of(i, 2, 8)');
CALL pg_temp.make('room', 90, $$building text REFERENCES building = 'B' || (1 + (i - 1) / 10)$$, 'number int = 101 + (i - 1) % 10', 'capacity int = 20 + any_of(i, 3, 100)',
    'PRIMARY KEY (building, number)');
CALL pg_temp.make('staff', 120, 'payroll_no int PRIMARY KEY = 100 + i', $$surname text = word(i % 90, 'n')$$, 'dept varchar(4) REFERENCES department = letters(any_of(i, 4, 15))',
    'boss int REFERENCES staff = CASE WHEN i > 10 THEN 100 + any_of(i, 5, 10) END', 'grade int = any_of(i, 6, 9)');
CALL pg_temp.make('country', 60, 'iso2 char(2) PRIMARY KEY = letters(i)', $$name text = word(i, 'co')$$);
CALL pg_temp.make('student', 2000, 'matric int PRIMARY KEY = 20200000 + i', $$surname text = word(i % 700, 'n')$$, 'advisor int REFERENCES staff = 100 + any_of(i, 7, 120)',
    'major varchar(4) REFERENCES department = letters(any_of(i, 8, 15))', 'nationality char(2) REFERENCES country = letters(early(i, 9, 60))', 'year int = any_of(i, 10, 4)');
CALL pg_temp.make('course', 200, $$course_code text PRIMARY KEY = 'C' || i$$, 'offered_by varchar(4) REFERENCES department = letters(any_of(i, 11, 15))',
    'credits int = any_of(i, 12, 6)', $$prerequisite text REFERENCES course = CASE WHEN i % 3 < 1 THEN 'C' || any_of(i, 13, 100) END$$);
CALL pg_temp.make('term', 6, 'id int PRIMARY KEY = i', $$starts date = date '2020-01-01' + i * 120$$);
CALL pg_temp.make('section', 600, $$course text REFERENCES course = 'C' || (1 + (i - 1) / 3)$$, 'term int REFERENCES term = 1 + (i * 2) % 6 + i / 3 % 2',
    'lecturer int REFERENCES staff = 100 + any_of(i, 14, 120)', $$building text = 'B' || any_of(i, 15, 9)$$, 'room int = 100 + any_of(i, 16, 10)', 'weekday int = any_of(i, 17, 5)',
    'PRIMARY KEY (course, term)', 'FOREIGN KEY (building, room) REFERENCES room');
CALL pg_temp.make('enrolment', 5000, 'student int REFERENCES student = 20200000 + any_of(i, 18, 2000)', $$course text = 'C' || (1 + (any_of(i, 19, 600) - 1) / 3)$$,
    'term int = 1 + (any_of(i, 19, 600) * 2) % 6 + any_of(i, 19, 600) / 3 % 2', 'mark int = any_of(i, 20, 100)', 'FOREIGN KEY (course, term) REFERENCES section');
ALTER TABLE department ADD FOREIGN KEY (chair) REFERENCES staff;
ALTER TABLE department ADD FOREIGN KEY (building) REFERENCES building;
