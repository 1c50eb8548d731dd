# The catalog and relations are in this folder. The other tables are simulated from the seed on first use.
name: Example Campus
about: An invented university. Its catalog is model-written, and its students and learners are simulated.
simulated: true
seed: 0

enrollments: enrollments.csv
catalog: catalog.csv
relations: relations.csv
events: events.csv
outcomes: outcomes.csv
submissions: submissions.csv
offerings: offerings.csv

target: {at_risk: [Fail, Withdrawn], distinction: [Distinction]}
ngram_resources: [lecture, forum, quiz]
audit_groups: [study_mode]

examples:
  subjects: [Mathematics, Economics, History]
  offerings: [fall-2023, spring-2024]   # the second loses its quiz log on day 17
