# What `init` takes each field's column to be called, likeliest first, beyond the field's own name.
# Case, spaces and punctuation do not count, nor does a Banner table's prefix such as SFRSTCR_.
# An entry between slashes is a pattern that some part of the name matches, and is a weaker guess.
enrollments:
  student: &student [emplid, student id, pidm, spriden id, banner id, stc person id, student number, student no, student key, person id, anon id, sid, uin, matrikelnummer, user id, learner id, id, "/stud(ent)?(id|num|no|code|key)|^(student|user|learner|person)$|matric|alumno|aluno|etudiant/"]
  course: &course [course code, "{subject} {catalog nbr}", "{subject} {catalog}", "{subject} {catalog number}", "{subject} {course number}", "{subject} {number}", "{subject code} {course number}", "{subj code} {crse numb}", "{subj} {crse}", "{dept} {number}", "{department} {course number}", module code, unit code, stc course name, course listing, course id, crse id, code, module, course number, course section, section name, "/(course|crse|class|module|unit|subject)(code|num|nbr|no|id)|^(number|class|asignatura|disciplina)$/"]
  term: &term [strm, term code, stc term, academic period, year term, semester, sem, quarter, term name, period, term code eff, "/term|semest|session/"]
  major: &major [acad plan, plan, majr code, majr code 1, major code, program of study, program, programme, degree, "/major/"]
  instructor: [instructor id, instr id, instr emplid, faculty id, instructor name, teacher, lecturer]
  kind: [ssr component, component, schd code, schedule type, section type, instructional format]
  status: [stdnt enrl status, enrl status, rsts code, enrollment status, registration status, stc current status, stc status]
  grade: [crse grade off, official grade, grde code, grde code final, stc verified grade, stc final grade, final grade, letter grade]
majors:
  student: *student
  major: *major
  term: *term
catalog:
  course: *course
  title: [course title long, course title, long title, crse title, course name, name, descr, "/title|titre|titel|titulo/"]
  description: [descrlong, course description, catalog description, long description, about, "/desc|summary|synopsis/"]
  subject: [subject code, subj code, subj, acronym, prefix, course prefix, subject area, course subject]
  department: [acad org, dept code, dept, department name, department code, "department(s)"]
  division: [divs code]
  college: [acad group, coll code, school, faculty]
  level: [acad career, course level, career]
  notes: [section info, requirements]
  prerequisites: [prerequisite, prereqs, prereq, requisites, "/pr[eé]rr?eq|voraussetzung/"]
  exclusions: [exclusion, antirequisites, antirequisite, credit restrictions, credit restriction, "/antireq|preclu/"]
  cross_listed: [cross listings, cross listing, same as, "/crosslist/"]
relations:
  kind: [relation, relationship, type]
  course_a: [course 1, from]
  course_b: [course 2, to]
  group: []
events:
  offering: &offering [offering id, "{code module}-{code presentation}", course run, presentation, class, course id, course]
  learner: [learner id, user id, moodle id, student id, id student, username, student, user, user full name, full name, "{first name} {last name}", "{first name} {surname}", emplid, id number, email, name, id, "/user|student|learner|actor/"]
  resource: [resource type, activity type, event type, component, tool, activity, event, action, type, "/event|action|verb/"]
  time: [timestamp, event time, datetime, created at, time created, date, "/time(stamp)?$|date$/"]
  day: []
  item: [item id, resource id, id site, context id]
  count: [clicks, sum click, views]
outcomes:
  offering: *offering
  learner: &learner [learner id, user id, moodle id, student id, id student, username, org defined id, id, student, user, user full name, full name, "{first name} {last name}", "{first name} {surname}", "{nombre} {apellido(s)}", "{nome} {sobrenome}", "{vorname} {nachname}", "{prénom} {nom}", emplid, id number, email, email address, name]
  outcome: [final result, result, final outcome]
  grade: [final score, "course total (percentage)", "course total (real)", course total, final grade, final mark, overall grade, calculated final grade numerator, note finale, nota final, endnote, "/^(total(delcurso|docurso|ducours)|kursgesamt)(po|pe|pr)/", "/^(total(delcurso|docurso|ducours)|kursgesamt|weightedtotal|totaltotalpts|finalscore)/"]
  joined: [date registration, enrolled, enrolled on, enrollment date]
  left: [date unregistration, withdrawn on, withdrawal date, drop date]
  name: [full name, user full name, student name, "{first name} {last name}", "{first name} {surname}", "{nombre} {apellido(s)}", "{nome} {sobrenome}", "{vorname} {nachname}", "{prénom} {nom}", student]
  adviser: [advisor, adviser name, advisor name, academic adviser, academic advisor, personal tutor, tutor]
submissions:
  offering: *offering
  learner: *learner
  assessment: [assessment id, id assessment, assignment, assignment id]
  day: [date submitted, submitted, submitted at, submission date, date, time]
  mark: [score, grade, points]
  returned: [graded at, date returned, graded]
offerings:
  offering: *offering
  course: [course code, code module]
  start: [start date, starts, begin date]
  end: [end date, ends]
  pass_mark: [passing grade, grade to pass]
