name: XuetangX
about: >-
  Enrollments on a Chinese MOOC platform, from third-party extracts of MOOCCubeX (Yu et al., CIKM 2021).
  There are no terms, only each learner's order, and no titles: the first characters of a description stand in
  for one. The offering school, known only by a number, stands in for the subject and department. Courses with
  the same description count as equivalent.
language: chinese

# These files are made on first use from the downloads in sources.csv.
enrollments: enrollments.parquet
catalog: catalog.csv
relations: relations.csv

term_is_position: true
equivalence_from_text: true
