-- A library in Spanish, with the mark of a key in front and tables in the plural.
\ir ../filling.sql
CALL pg_temp.make('paises', 30, 'cod_pais char(2) PRIMARY KEY = letters(i)', $$nombre text = word(i, 'p')$$);
CALL pg_temp.make('editoriales', 80, 'id_editorial int PRIMARY KEY = i', $$nombre text = word(i, 'e')$$, 'cod_pais char(2) REFERENCES paises = letters(early(i, 1, 30))',
    'fundacion int = 1900 + any_of(i, 2, 120)');
CALL pg_temp.make('autores', 900, 'id_autor int PRIMARY KEY = i', $$nombre text = word(i, 'a')$$, 'nacionalidad char(2) REFERENCES paises = letters(early(i, 3, 30))',
    'premios int = early(i, 4, 7)');
CALL pg_temp.make('materias', 60, 'id_materia int PRIMARY KEY = i', $$nombre text = word(i, 'm')$$,
    'id_materia_padre int REFERENCES materias = CASE WHEN i > 10 THEN any_of(i, 5, 10) END', 'nivel int = any_of(i, 6, 3)');
CALL pg_temp.make('libros', 3000, 'id_libro int PRIMARY KEY = i', $$isbn text UNIQUE = word(i, 'i')$$, 'id_editorial int REFERENCES editoriales = early(i, 7, 80)',
    'id_materia int REFERENCES materias = 10 + any_of(i, 8, 50)', 'id_traductor int REFERENCES autores = CASE WHEN i % 5 < 1 THEN any_of(i, 9, 900) END',
    'paginas int = 40 + any_of(i, 10, 800)', 'edicion int = early(i, 11, 9)');
CALL pg_temp.make('libros_autores', 3600, 'id_libro int REFERENCES libros = 1 + i % 3000', 'id_autor int REFERENCES autores = any_of(i, 12, 900)', 'orden int = 1 + i / 3000');
CALL pg_temp.make('sucursales', 7, 'id_sucursal int PRIMARY KEY = i', $$nombre text = word(i, 's')$$, 'id_responsable int = 6 * i', 'aforo int = 20 * any_of(i, 13, 9)');
CALL pg_temp.make('empleados', 48, 'id_empleado int PRIMARY KEY = i', 'id_sucursal int REFERENCES sucursales = any_of(i, 14, 7)',
    'id_jefe int REFERENCES empleados = CASE WHEN i > 3 THEN any_of(i, 15, 3) END', 'antiguedad int = any_of(i, 16, 25)');
CALL pg_temp.make('ejemplares', 6000, 'id_libro int REFERENCES libros = 1 + (i - 1) / 2', 'num_ejemplar int = 1 + i % 2', 'id_sucursal int REFERENCES sucursales = any_of(i, 17, 7)',
    'estante int = any_of(i, 18, 55)', 'PRIMARY KEY (id_libro, num_ejemplar)');
CALL pg_temp.make('socios', 1500, 'num_socio int PRIMARY KEY = i', $$nombre text = word(i, 'so')$$, 'sucursal_alta int REFERENCES sucursales = any_of(i, 19, 7)',
    'edad int = 5 + any_of(i, 20, 80)');
CALL pg_temp.make('prestamos', 8000, 'id_prestamo int PRIMARY KEY = i', 'id_libro int = early(i, 21, 3000)', 'num_ejemplar int = any_of(i, 22, 2)',
    'num_socio int REFERENCES socios = early(i, 23, 1500)', 'atendido_por int REFERENCES empleados = any_of(i, 24, 48)', 'renovaciones int = early(i, 25, 3)',
    'FOREIGN KEY (id_libro, num_ejemplar) REFERENCES ejemplares');
CALL pg_temp.make('multas', 500, 'id_multa int PRIMARY KEY = i', 'id_prestamo int REFERENCES prestamos = 15 * i', 'importe int = any_of(i, 26, 40)',
    'dias_retraso int = early(i, 27, 60)');
ALTER TABLE sucursales ADD FOREIGN KEY (id_responsable) REFERENCES empleados;
