# What `init` takes each field's column to be called, likeliest first, beyond the field's own name.
# Case, spaces and punctuation do not count. Includes PeopleSoft, Banner, Colleague, Workday and Moodle names.
enrollments:
  student: [emplid, student id, pidm, sfrstcr pidm, spriden id, banner id, stc person id, student number, student no, student key, person id, anon id, sid, uin, matrikelnummer, id]
  course: &course [course code, "{subject} {catalog nbr}", "{subject} {catalog}", "{subject} {catalog number}", "{subject} {course number}", "{subject} {number}", "{subject code} {course number}", "{subj code} {crse numb}", "{subj} {crse}", "{ssbsect subj code} {ssbsect crse numb}", "{scbcrse subj code} {scbcrse crse numb}", "{dept} {number}", "{department} {course number}", module code, unit code, stc course name, course id, crse id, code, module, course number]
  term: [strm, term code, sfrstcr term code, stc term, academic period, year term, semester, quarter, term name, period]
  major: [acad plan, plan, majr code, major code, program of study, program, programme, degree]
  instructor: [instructor id, instr id, instr emplid, faculty id, instructor name, teacher, lecturer]
  kind: [ssr component, component, schd code, ssbsect schd code, schedule type, section type, instructional format]
  status: [stdnt enrl status, enrl status, rsts code, sfrstcr rsts code, enrollment status, registration status, stc current status]
  grade: [crse grade off, official grade, grde code, sfrstcr grde code, final grade]
catalog:
  course: *course
  title: [course title long, course title, long title, scbcrse title, course name, name, descr]
  description: [descrlong, course description, catalog description, long description, about]
  subject: [subject code, subj code, subj, scbcrse subj code]
  department: [acad org, dept code, scbcrse dept code, dept, department name, "department(s)"]
  division: [divs code, scbcrse divs code]
  college: [acad group, coll code, scbcrse coll code, school, faculty]
  level: [acad career, course level, career]
  notes: [prerequisites, prerequisite, prereqs, requisites, section info]
relations:
  kind: [relation, relationship, type]
  course_a: [course 1, from]
  course_b: [course 2, to]
  group: []
events:
  offering: &offering [offering id, "{code module}-{code presentation}", course run, presentation, class, course id, course]
  learner: &learner [learner id, user id, moodle id, student id, id student, username, student, user, user full name, full name, "{first name} {last name}", "{first name} {surname}", emplid, id, id number, email, name]
  resource: [resource type, activity type, event type, component, tool, activity, event, action, type]
  time: [timestamp, event time, datetime, created at, date]
  day: []
  item: [item id, resource id, id site]
  count: [clicks, sum click, views]
outcomes:
  offering: *offering
  learner: *learner
  outcome: [final result, result, final outcome]
  grade: [final grade, final score, "course total (real)", "course total (percentage)", course total, final mark]
  joined: [date registration, enrolled, enrolled on, enrollment date]
  left: [date unregistration, withdrawn on, withdrawal date, drop date]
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
