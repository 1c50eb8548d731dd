"""The least that each part of the book needs, in numbers and in kinds of relation.

The chapters skip by these, and `check` forecasts by them.
"""

JUDGES = 15  # sets, students or courses, for their scores to take part in a choice
WITNESSES = 8  # units behind an interval, for it to show a clear gain
DESCRIPTIONS = 20  # different descriptions, to learn words for vectors
TREE_LEARNERS = 60  # of each outcome in an offering, to grow the paper's tree
ALERT_LEARNERS = 25  # of each outcome, to train or test the alert model
FIRST_ALERT_WEEK = 2  # a training offering must have ended by this week of a test offering

# Kinds of relation, by what they are used for.
TWIN_KINDS = ["cross_listed", "equivalent"]
ANALOGY_KINDS = ["sequence", "rigor", "honors", "online", "topical"]
RELATION_KINDS = [*TWIN_KINDS, *ANALOGY_KINDS, "prerequisite"]
WAIVABLE = "waivable"  # the group of prerequisites that a student can get round
