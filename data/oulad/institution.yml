name: The Open University (OULAD)
about: >-
  The Open University Learning Analytics Dataset (Kuzilek, Hlosta and Zdrahal 2017,
  doi:10.1038/sdata.2017.171, CC BY 4.0), as Parquet by Rosenberg and Boles. It has no calendar dates: offerings
  are taken to start on 1 February or 1 October. It has no video type, so course content stands in for video.

# These files are made on first use from the downloads in sources.csv.
events:
  file: clicks-*.parquet
  columns: {learner: id_student, resource: activity_type, item: id_site, day: date, count: sum_click}
outcomes:
  file: outcomes.parquet
  columns: {learner: id_student, outcome: final_result, joined: date_registration, left: date_unregistration}
submissions:
  file: submissions.parquet
  columns: {learner: id_student, assessment: id_assessment, day: date_submitted, mark: score}
offerings:
  file: offerings.csv
  columns: {course: code_module}

target: {at_risk: [Fail, Withdrawn], distinction: [Distinction]}
resources:
  content: [oucontent, resource]
  forum: [forumng]
  quiz: [quiz, externalquiz]
ngram_resources: [content, forum, quiz]
audit_groups: [disability, imd_band, age_band, gender]
