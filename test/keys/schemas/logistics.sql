-- A carrier as an Oracle shop would name it: capitals, prefixes and clipped words.
\ir ../filling.sql
CALL pg_temp.make('"REF_CNTRY"', 45, '"CNTRY_CD" char(2) PRIMARY KEY = letters(i)', $$"CNTRY_NM" text = word(i, 'c')$$, '"DIAL_PFX" int = any_of(i, 1, 99)');
CALL pg_temp.make('"REF_SVC_LVL"', 6, '"SVC_LVL_NO" int PRIMARY KEY = i', $$"DESCR" text = word(i, 's')$$, '"MAX_DAYS" int = any_of(i, 2, 9)');
CALL pg_temp.make('"LOG_DEPOT"', 28, '"DEPOT_NO" int PRIMARY KEY = i', '"CNTRY_CD" char(2) REFERENCES "REF_CNTRY" = letters(early(i, 3, 45))',
    '"HUB_DEPOT_NO" int REFERENCES "LOG_DEPOT" = CASE WHEN i > 4 THEN any_of(i, 4, 4) END', '"DOCK_CNT" int = any_of(i, 5, 20)');
CALL pg_temp.make('"HR_EMP"', 340, '"EMP_NO" int PRIMARY KEY = 7000 + i', '"HOME_DEPOT" int REFERENCES "LOG_DEPOT" = any_of(i, 6, 28)',
    '"SUPV_NO" int REFERENCES "HR_EMP" = CASE WHEN i > 20 THEN 7000 + any_of(i, 7, 20) END', '"PAY_GRD" int = any_of(i, 8, 12)');
CALL pg_temp.make('"CRM_CUST"', 1200, '"CUST_NO" int PRIMARY KEY = i', $$"CUST_NM" text = word(i, 'cu')$$, '"CNTRY_CD" char(2) REFERENCES "REF_CNTRY" = letters(early(i, 9, 45))',
    '"ACCT_MGR" int REFERENCES "HR_EMP" = 7100 + any_of(i, 10, 15)', '"CR_DAYS" int = 15 * any_of(i, 11, 4)');
CALL pg_temp.make('"LOG_VEH"', 150, $$"VEH_REG" text PRIMARY KEY = word(i, 'v')$$, '"DEPOT_NO" int REFERENCES "LOG_DEPOT" = any_of(i, 12, 28)', '"AXLES" int = 1 + any_of(i, 13, 4)',
    '"PAYLD_T" int = any_of(i, 14, 26)');
CALL pg_temp.make('"LOG_TRIP"', 2500, '"TRIP_NO" int PRIMARY KEY = i', $$"VEH_REG" text REFERENCES "LOG_VEH" = word(any_of(i, 15, 150), 'v')$$,
    '"DRVR_NO" int REFERENCES "HR_EMP" = 7150 + any_of(i, 16, 190)', '"ORIG_DEPOT" int REFERENCES "LOG_DEPOT" = any_of(i, 17, 28)',
    '"DEST_DEPOT" int REFERENCES "LOG_DEPOT" = any_of(i, 18, 28)', '"DIST_KM" int = any_of(i, 19, 900)');
CALL pg_temp.make('"LOG_SHPMT"', 5000, '"SHPMT_NO" int PRIMARY KEY = i', '"SHPR_NO" int REFERENCES "CRM_CUST" = early(i, 20, 1200)',
    '"CNSGNEE_NO" int REFERENCES "CRM_CUST" = any_of(i, 21, 1200)', '"SVC_LVL" int REFERENCES "REF_SVC_LVL" = early(i, 22, 6)', '"PCS" int = early(i, 23, 40)');
CALL pg_temp.make('"LOG_PRCL"', 10000, '"SHPMT_NO" int REFERENCES "LOG_SHPMT" = 1 + (i - 1) / 2', '"PRCL_SEQ" int = 1 + i % 2', '"WGT_KG" int = any_of(i, 24, 31)',
    'PRIMARY KEY ("SHPMT_NO", "PRCL_SEQ")');
CALL pg_temp.make('"LOG_SCAN"', 9000, '"SCAN_NO" int PRIMARY KEY = i', '"SHPMT_NO" int = any_of(i, 25, 5000)', '"PRCL_SEQ" int = any_of(i, 26, 2)',
    '"TRIP_NO" int REFERENCES "LOG_TRIP" = any_of(i, 27, 2500)', '"SCND_BY" int REFERENCES "HR_EMP" = 7000 + any_of(i, 28, 340)', '"EVT_TYP" int = any_of(i, 29, 8)',
    'FOREIGN KEY ("SHPMT_NO", "PRCL_SEQ") REFERENCES "LOG_PRCL"');
