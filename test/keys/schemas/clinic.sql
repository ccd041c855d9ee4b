-- A clinic as Access would name it, with a tag in front of every name.
\ir ../filling.sql
CALL pg_temp.make('"tblPatients"', 800, '"pkPatientID" int PRIMARY KEY = i', $$"strName" text = word(i, 'p')$$, '"intAge" int = any_of(i, 1, 90)', '"fkGP" int = any_of(i, 2, 30)',
    '"fkInsurer" int = any_of(i, 3, 8)', '"intHeight" int = 140 + any_of(i, 4, 60)');
CALL pg_temp.make('"tblDoctors"', 45, '"pkDoctorID" int PRIMARY KEY = i', $$"strName" text = word(i, 'd')$$, '"fkDept" int = any_of(i, 5, 10)',
    '"fkSupervisor" int REFERENCES "tblDoctors" = CASE WHEN i > 5 THEN any_of(i, 6, 5) END', '"intRoom" int = any_of(i, 7, 40)');
CALL pg_temp.make('"tblDepartments"', 10, '"pkDepartmentID" int PRIMARY KEY = i', $$"strName" text = word(i, 'de')$$, '"fkHead" int REFERENCES "tblDoctors" = i * 4',
    '"intFloor" int = any_of(i, 8, 4)', '"intBeds" int = any_of(i, 9, 40)');
CALL pg_temp.make('"tblInsurers"', 8, '"pkInsurerID" int PRIMARY KEY = i', $$"strName" text = word(i, 'i')$$);
CALL pg_temp.make('"tlkpVisitType"', 5, '"ID" int PRIMARY KEY = i', $$"strText" text = word(i, 'v')$$);
CALL pg_temp.make('"tblVisits"', 5000, '"pkVisitID" int PRIMARY KEY = i', '"fkPatientID" int REFERENCES "tblPatients" = any_of(i, 10, 800)',
    '"fkDoctorID" int REFERENCES "tblDoctors" = any_of(i, 11, 45)', '"lngVisitType" int REFERENCES "tlkpVisitType" = any_of(i, 12, 5)', '"intMinutes" int = any_of(i, 13, 45)',
    '"intPain" int = any_of(i, 14, 10)', '"fkReferredBy" int REFERENCES "tblDoctors" = CASE WHEN i % 4 < 1 THEN any_of(i, 15, 45) END');
CALL pg_temp.make('"tblDrugs"', 150, '"pkDrugID" int PRIMARY KEY = i', $$"strName" text = word(i, 'dr')$$, '"intMg" int = 5 * any_of(i, 16, 20)');
CALL pg_temp.make('"tblRx"', 4000, '"pkRxID" int PRIMARY KEY = i', '"fkVisit" int REFERENCES "tblVisits" = any_of(i, 17, 5000)',
    '"fkDrug" int REFERENCES "tblDrugs" = early(i, 18, 150)', '"intRefills" int = any_of(i, 19, 5)', '"intDays" int = any_of(i, 20, 30)');
CALL pg_temp.make('"tblRxFills"', 3000, '"pkFillID" int PRIMARY KEY = i', '"fkRx" int REFERENCES "tblRx" = any_of(i, 21, 4000)', '"intPills" int = any_of(i, 22, 100)');
ALTER TABLE "tblPatients" ADD FOREIGN KEY ("fkGP") REFERENCES "tblDoctors";
ALTER TABLE "tblPatients" ADD FOREIGN KEY ("fkInsurer") REFERENCES "tblInsurers";
ALTER TABLE "tblDoctors" ADD FOREIGN KEY ("fkDept") REFERENCES "tblDepartments";
