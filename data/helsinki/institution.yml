name: University of Helsinki, 2008-15
about: >-
  Graded attempts of science students, anonymized for a data mining course of the Department of Computer
  Science, as far as we can tell. Results from September to January count as the fall term, and the rest as
  spring. Titles are Finnish, without the letters ä and ö. Departments are our guesses from the codes. Two
  codes with one title count as equivalent: most are one course before and after a renumbering.
language: finnish

# These files are made on first use from the download in sources.csv.
enrollments: enrollments.csv
catalog: catalog.csv
relations: relations.csv

failing: [0]
equivalence_from_text: true
rules:
  min_students: 15
  last_term: Fall 2015  # only a handful of results are later

departments:  # guesses, model-labelled
  '53': {name: Physics}
  '55': {name: Chemistry}
  '57': {name: Mathematics}
  '58': {name: Computer Science}
