-- A clinic in CamelCase, with prefixes, uuids, text codes, and tables that share a key.
\ir ../filling.sql
CALL pg_temp.make('"tblDepartment"', 12, '"DeptCode" char(2) PRIMARY KEY = letters(i + 100)', $$"Name" text = word(i, 'dept')$$, '"Floor" int = any_of(i, 1, 4)');
CALL pg_temp.make('"tblStaff"', 80, '"StaffID" int PRIMARY KEY = i', '"fkDept" char(2) REFERENCES "tblDepartment" = letters(100 + any_of(i, 2, 12))',
    '"SupervisorID" int REFERENCES "tblStaff" = CASE WHEN i > 1 THEN 1 + i / 9 END', '"Grade" int = any_of(i, 3, 7)', $$"Phone" text = word(i, 'phone')$$);
CALL pg_temp.make('"tblDoctor"', 26, '"StaffID" int PRIMARY KEY REFERENCES "tblStaff" = 3 * i', $$"Licence" text = word(i, 'licence')$$);
CALL pg_temp.make('"tblInsurer"', 9, '"ID" int PRIMARY KEY = i', $$"Name" text = word(i, 'insurer')$$);
CALL pg_temp.make('"tblPatient"', 900, $$"PatientGUID" uuid PRIMARY KEY = uuid(i, 'p')$$, '"InsurerID" int REFERENCES "tblInsurer" = early(i, 4, 9)',
    '"HeightCm" int = 140 + any_of(i, 5, 60)', '"Children" int = early(i, 6, 6)', $$"Surname" text = word(i, 'name')$$);
CALL pg_temp.make('"tblPatientDetail"', 900, $$"PatientGUID" uuid PRIMARY KEY REFERENCES "tblPatient" = uuid(i, 'p')$$, '"BloodType" text = letters(any_of(i, 7, 4))');
CALL pg_temp.make('"tlkpDiagnosis"', 200, $$"ICD" varchar(8) PRIMARY KEY = letters(i) || i % 10$$, $$"Text" text = word(i, 'icd')$$);
CALL pg_temp.make('"tblRoom"', 60, '"Wing" int = 1 + i % 3', '"RoomNo" int = 100 + i / 3 + i % 3 * 7', '"Beds" int = any_of(i, 8, 4)', 'PRIMARY KEY ("Wing", "RoomNo")');
CALL pg_temp.make('"tblVisit"', 5000, '"VisitID" int PRIMARY KEY = i', $$"Patient" uuid REFERENCES "tblPatient" = uuid(any_of(i, 9, 900), 'p')$$,
    '"DoctorID" int REFERENCES "tblDoctor" = 3 * any_of(i, 10, 26)', $$"MainDiagnosis" varchar(8) REFERENCES "tlkpDiagnosis" = letters(early(i, 11, 200)) || early(i, 11, 200) % 10$$,
    '"Wing" int = 1 + any_of(i, 12, 60) % 3', '"RoomNo" int = 100 + any_of(i, 12, 60) / 3 + any_of(i, 12, 60) % 3 * 7', '"Minutes" int = any_of(i, 13, 80)',
    $$"PatientSurname" text = word(any_of(i, 9, 900), 'name')$$, '"EnteredBy" int REFERENCES "tblStaff" = 40 + any_of(i, 14, 30)', 'FOREIGN KEY ("Wing", "RoomNo") REFERENCES "tblRoom"');
CALL pg_temp.make('"tblDrug"', 150, '"DrugNo" numeric(10) PRIMARY KEY = 5000 + 3 * i', '"Strength" numeric(10) = any_of(i, 15, 500)');
CALL pg_temp.make('"tblPrescription"', 4000, '"ID" int PRIMARY KEY = i', '"fk_Visit" int REFERENCES "tblVisit" = any_of(i, 16, 5000)',
    '"Medication" numeric(10) REFERENCES "tblDrug" = 5000 + 3 * early(i, 17, 150)', '"Refills" int = any_of(i, 18, 3)', '"DosesPerDay" int = any_of(i, 19, 4)');
