-- A school as Django would name it: each table begins with its application.
\ir ../filling.sql
CALL pg_temp.make('django_content_type', 14, 'id int PRIMARY KEY = i', $$model text = word(i, 'model')$$);
CALL pg_temp.make('auth_permission', 56, 'id int PRIMARY KEY = i', 'content_type_id int REFERENCES django_content_type = 1 + (i - 1) / 4', $$codename text = word(i, 'perm')$$);
CALL pg_temp.make('auth_group', 4, 'id int PRIMARY KEY = i', $$name text UNIQUE = word(i, 'group')$$);
CALL pg_temp.make('auth_user', 650, 'id int PRIMARY KEY = i', $$username text UNIQUE = word(i, 'user')$$, 'is_staff boolean = i < 50');
CALL pg_temp.make('auth_user_groups', 640, 'id bigint PRIMARY KEY = i', 'user_id int REFERENCES auth_user = i + 5', 'group_id int REFERENCES auth_group = early(i, 1, 4)');
CALL pg_temp.make('auth_group_permissions', 90, 'id bigint PRIMARY KEY = i', 'group_id int REFERENCES auth_group = 1 + i % 4', 'permission_id int REFERENCES auth_permission = 20 + any_of(i, 2, 36)');
CALL pg_temp.make('django_admin_log', 300, 'id int PRIMARY KEY = i', 'object_id text = any_of(i, 3, 100)', 'action_flag smallint = any_of(i, 4, 3)',
    'content_type_id int REFERENCES django_content_type = 6 + any_of(i, 5, 5)', 'user_id int REFERENCES auth_user = any_of(i, 6, 2)');
CALL pg_temp.make('school_teacher', 45, 'user_ptr_id int PRIMARY KEY REFERENCES auth_user = i + 2', 'office int = 100 + any_of(i, 7, 60)');
CALL pg_temp.make('school_student', 600, 'id bigint PRIMARY KEY = i', 'user_id int UNIQUE REFERENCES auth_user = 50 + i', 'semester int = any_of(i, 8, 8)', 'advisor_id int REFERENCES school_teacher = 2 + any_of(i, 9, 45)');
CALL pg_temp.make('school_subject', 18, 'id bigint PRIMARY KEY = i', $$slug text UNIQUE = word(i, 'subject')$$);
CALL pg_temp.make('school_course', 120, 'id bigint PRIMARY KEY = i', 'subject_id bigint REFERENCES school_subject = any_of(i, 10, 18)', 'teacher_id int REFERENCES school_teacher = 2 + any_of(i, 11, 45)',
    'credits int = any_of(i, 12, 6)', 'prerequisite_id bigint REFERENCES school_course = CASE WHEN i > 40 THEN any_of(i, 13, i - 1) END', 'seats int = 10 + any_of(i, 14, 100)');
CALL pg_temp.make('school_courseenrollment', 4000, 'id bigint PRIMARY KEY = i', 'student_id bigint REFERENCES school_student = any_of(i, 15, 600)',
    'course_id bigint REFERENCES school_course = early(i, 16, 120)', 'mark int = any_of(i, 17, 100)', 'attempt int = early(i, 18, 3)');
CALL pg_temp.make('forum_post', 2500, 'id bigint PRIMARY KEY = i', 'enrollment_id bigint REFERENCES school_courseenrollment = any_of(i, 19, 4000)',
    'in_reply_to_id bigint REFERENCES forum_post = CASE WHEN i % 3 > 0 AND i > 9 THEN i - any_of(i, 20, 9) END', 'likes int = early(i, 21, 40)', 'moderator_id int REFERENCES auth_user = any_of(i, 22, 30)');
