name: University of Nottingham, 1994-95
about: >-
  Exam enrollments for one semester, from a public timetabling benchmark. The data gives departments as
  two-letter codes: their names and divisions here are our guesses from the titles, and levels are read from
  the exam codes. Degree programmes stand in for majors, and papers sat together for cross-listings.

# These files are made on first use from the download in sources.csv.
enrollments: enrollments.csv
catalog: catalog.csv
relations: relations.csv

departments:  # guesses, model-labelled
  'A*': {name: Language Centre, division: Arts}
  AC: {name: Archaeology, division: Arts}
  AI: {name: American Studies, division: Arts}
  CL: {name: Classics, division: Arts}
  EN: {name: English, division: Arts}
  FA: {name: Art History, division: Arts}
  FR: {name: French, division: Arts}
  GM: {name: German, division: Arts}
  HI: {name: History, division: Arts}
  LT: {name: Linguistics, division: Arts}
  MU: {name: Music, division: Arts}
  PL: {name: Philosophy, division: Arts}
  SL: {name: Slavonic Studies, division: Arts}
  SP: {name: Hispanic Studies, division: Arts}
  TH: {name: Theology, division: Arts}
  EC: {name: Economics, division: Law and Social Sciences}
  GG: {name: Geography, division: Law and Social Sciences}
  IE: {name: Management and Finance, division: Law and Social Sciences}
  LW: {name: Law, division: Law and Social Sciences}
  PX: {name: Politics, division: Law and Social Sciences}
  SS: {name: Social Studies, division: Law and Social Sciences}
  AR: {name: Architecture, division: Engineering}
  CE: {name: Chemical Engineering, division: Engineering}
  CV: {name: Civil Engineering, division: Engineering}
  EE: {name: Electrical Engineering, division: Engineering}
  ME: {name: Mechanical Engineering, division: Engineering}
  MI: {name: Mining Engineering, division: Engineering}
  MT: {name: Materials Engineering, division: Engineering}
  PE: {name: Manufacturing Engineering, division: Engineering}
  TM: {name: Theoretical Mechanics, division: Engineering}
  CM: {name: Chemistry, division: Physical Sciences}
  CX: {name: Computer Science, division: Physical Sciences}
  MA: {name: Mathematics, division: Physical Sciences}
  PC: {name: Physics, division: Physical Sciences}
  AE: {name: Agricultural Economics, division: Life Sciences}
  AH: {name: Agriculture and Horticulture, division: Life Sciences}
  BC: {name: Biochemistry, division: Life Sciences}
  BN: {name: Food Science, division: Life Sciences}
  FG: {name: Cognitive Science, division: Life Sciences}
  GN: {name: Genetics, division: Life Sciences}
  LE: {name: Life Science, division: Life Sciences}
  MB: {name: Microbiology, division: Life Sciences}
  PA: {name: Pathology, division: Life Sciences}
  PI: {name: Pharmacy, division: Life Sciences}
  PS: {name: Psychology, division: Life Sciences}
  PY: {name: Physiology, division: Life Sciences}
