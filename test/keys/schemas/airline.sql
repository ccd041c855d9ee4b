-- An airline, whose references are mostly named after their roles.
\ir ../filling.sql
CALL pg_temp.make('airport', 60, $$iata char(3) PRIMARY KEY = letters(i) || 'A'$$, $$city text = word(i / 2, 'city')$$, 'runways int = early(i, 1, 5)', 'elevation int = early(i, 2, 2000)');
CALL pg_temp.make('aircraft_model', 11, 'model_no int PRIMARY KEY = i', 'engines int = 2 * any_of(i, 3, 2)', 'seats int = 90 + any_of(i, 4, 300)');
CALL pg_temp.make('aircraft', 85, $$tail text PRIMARY KEY = 'N' || 100 + 7 * i$$, 'model int REFERENCES aircraft_model = any_of(i, 5, 11)',
    $$home_base char(3) REFERENCES airport = letters(any_of(i, 6, 4)) || 'A'$$, 'built int = 1995 + any_of(i, 7, 28)');
CALL pg_temp.make('crew', 240, 'crew_id int PRIMARY KEY = 1000 + i', 'trained_by int REFERENCES crew = CASE WHEN i > 20 THEN 1000 + any_of(i, 8, 20) END', 'seniority int = any_of(i, 9, 30)');
CALL pg_temp.make('route', 300, 'route_id int PRIMARY KEY = i', $$origin char(3) REFERENCES airport = letters(early(i, 10, 60)) || 'A'$$,
    $$destination char(3) REFERENCES airport = letters(any_of(i, 11, 60)) || 'A'$$, 'miles int = 100 + any_of(i, 12, 4000)');
CALL pg_temp.make('flight', 6000, 'route_id int REFERENCES route = 1 + i % 300', $$departs date = date '2024-01-01' + i / 300 * 3 + i % 3$$,
    $$equipment text REFERENCES aircraft = 'N' || 100 + 7 * any_of(i, 13, 85)$$, 'captain int REFERENCES crew = 1000 + any_of(i, 14, 60)',
    'first_officer_id int REFERENCES crew = 1060 + any_of(i, 15, 70)', 'delay int = early(i, 16, 200)', 'gate int = any_of(i, 17, 40)', 'PRIMARY KEY (route_id, departs)');
CALL pg_temp.make('passenger', 5000, 'id int PRIMARY KEY = i', 'tier int = early(i, 18, 4)', 'companion_id int REFERENCES passenger = CASE WHEN i % 9 < 1 THEN i - 1 END');
CALL pg_temp.make('fare_class', 7, 'code char(2) PRIMARY KEY = letters(i)', 'bags int = any_of(i, 19, 3)');
CALL pg_temp.make('booking', 20000, 'id int PRIMARY KEY = i', 'pax_id int REFERENCES passenger = any_of(i, 20, 5000)', 'flight_route int = 1 + any_of(i, 21, 6000) % 300',
    $$flight_date date = date '2024-01-01' + any_of(i, 21, 6000) / 300 * 3 + any_of(i, 21, 6000) % 3$$, 'cabin char(2) REFERENCES fare_class = letters(early(i, 22, 7))',
    'seat_row int = any_of(i, 23, 45)', 'FOREIGN KEY (flight_route, flight_date) REFERENCES flight');
