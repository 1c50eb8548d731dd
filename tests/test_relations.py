import os
import time

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy import sparse

from courseatlas.advising.next_courses import Restrictions
from courseatlas.inputs.institution import open_institution
from courseatlas.inputs.relations import derive_relations
from courseatlas.inputs.settings import Derivation
from courseatlas.inputs.simulator import campus_catalog


def derive(courses, **settings):
    catalog = pd.DataFrame.from_dict(courses, orient="index", columns=["title", "description"])
    found = derive_relations(catalog, Derivation(**settings))
    return set(zip(found.kind, found.course_a, found.course_b, strict=True))


def stated(text, **settings):
    others = dict.fromkeys(["MATH 1", "MATH 2", "MATH 12", "EL ENG 5", "ENG 5", "IS 3"], ("", ""))
    return derive({"X 9": ("", text), **others}, **settings)


@pytest.mark.parametrize(
    ("text", "required"),
    [
        ("Prerequisite: MATH 1 and MATH 2.", ["MATH 1", "MATH 2"]),
        ("PREREQUISITES: Math 12", ["MATH 12"]),
        ("Prerequisite(s): MATH1, 2 or 12.", ["MATH 1", "MATH 2", "MATH 12"]),
        ("Prereq: EL ENG\n5.", ["EL ENG 5"]),
        ("Prerequisite: MATH 1 or 2 years of algebra.", ["MATH 1"]),
        ("Prerequisite: MATH 1. Leads to MATH 2.", ["MATH 1"]),
        ("Prerequisite: MATH 1; MATH 2 is recommended.", ["MATH 1"]),
        ("Prerequisite: MATH 1 and concurrent registration in MATH 2.", ["MATH 1"]),
        ("Prerequisite: Credit or concurrent registration in MATH 2.", ["MATH 2"]),
        ("Prerequisite: X 9, MATH 77, or a score that is 3.", []),
        ("Requires MATH 1. Requires much reading before MATH 2.", ["MATH 1"]),
        ("A prerequisite for MATH 2.", []),
        ("Prerequisite: OLD_MATH 1.", []),
    ],
)
def test_prerequisite_sentences(text, required):
    assert stated(text) == {("prerequisite", course, "X 9") for course in required}


@pytest.mark.parametrize(
    ("text", "kind", "pairs"),
    [
        ("Same as MATH 1 and ENG 5. See MATH 2.", "cross_listed", [("MATH 1", "X 9"), ("ENG 5", "X 9")]),
        ("The book is the same as in MATH 1.", "cross_listed", []),
        ("Credit is not given for both X 9 and MATH 2.", "equivalent", [("MATH 2", "X 9")]),
        ("Credit is not given for both MATH 1 and MATH 2.", "equivalent", [("MATH 1", "MATH 2")]),
        ("Credit is not given toward a degree that requires MATH 1.", "equivalent", []),
    ],
)
def test_sentences_of_sameness(text, kind, pairs):
    assert stated(text) == {(kind, *pair) for pair in pairs}


def read(ids, **cells):
    """The relations of a catalog in which only the last course has text."""
    return derive_relations(pd.DataFrame(cells, index=ids[-1:]).reindex(ids), Derivation())


def logic(ids, text):
    """Like "K 1; K 2|K 3; ~K 4": the groups, each with its alternatives, and ~ for a waivable course."""
    rows = read([*ids, "Z 99"], prerequisites=text).query("kind == 'prerequisite'")
    groups = [*rows.course_a[rows.group == ""], *("~" + rows.course_a[rows.group == "waivable"])]
    groups += ["|".join(g.course_a) for name, g in rows.groupby("group") if name not in ("", "waivable")]
    return "; ".join(sorted(groups))


KNOTS = ["K 1", "K 2", "K 3", "K 4"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("K 1 or 2", "K 1|K 2"),
        ("K 1, K 2, and K 3", "K 1; K 2; K 3"),
        ("K 1, K 2, K 3", "K 1; K 2; K 3"),
        ("K 1, K 2, or K 3", "K 1|K 2|K 3"),
        ("K 1, 2 or 3; K 4", "K 1|K 2|K 3; K 4"),
        ("K 1 or 2, 3 or 4", "K 1|K 2; K 3|K 4"),
        ("K 1/2 and K 3", "K 1|K 2; K 3"),
        ("K 1 and/or K 2", "K 1|K 2"),
        ("K 1 and (K 2 or K 3)", "K 1; K 2|K 3"),
        ("K 1 (or K 2) and K 3", "K 1|K 2; K 3"),
        ("[K 1 or K 2], [K 3 or K 4]", "K 1|K 2; K 3|K 4"),
        ("K 1 and either K 2 or K 3", "K 1; K 2|K 3"),
        ("One of K 1, 2, and one of K 3, 4", "K 1|K 2; K 3|K 4"),
        ("One of K 1, 2 or 3, and K 4", "K 1|K 2|K 3; K 4"),
        ("One of K 1 or 2, or one of K 3, 4", "K 1|K 2|K 3|K 4"),
        ("One of the following: K 1; K 2; K 3", "K 1|K 2|K 3"),
        ("(K 1 and K 2) or K 3", "K 2|K 3; ~K 1"),
        ("(K 1 and K 2) or (K 3 and K 4)", "K 1|K 3; K 2|K 4"),
        ("(K 1 and K 2) or (K 1 and K 3)", "K 1; K 2|K 3"),
        ("K 1 and K 2, K 3 or K 4", "K 2|K 3|K 4; ~K 1"),
        ("K 1. Or K 2.", "K 1|K 2"),
        ("K 1 with a grade of C- or better, and 70% or higher in K 2", "K 1; K 2"),
        ("K 1 or equivalent and K 2; or consent of instructor", "K 1; K 2"),
        ("K 1 and junior or senior standing", "K 1"),
        # Alternatives that the enrollments cannot show.
        ("K 1 or a placement test; K 2", "K 2; ~K 1"),
        ("K 1 or K 77", "~K 1"),
        ("K 1 or XY 5 or 2", "~K 1"),
        ("K 1 and K 2; or graduate standing", "~K 1; ~K 2"),
        ("K 1 for non-majors", "~K 1"),
        ("K 1. Transfer students may take a test instead.", "~K 1"),
        # Courses that may or must be taken at the same time.
        ("K 1; K 2 (may be taken concurrently)", "K 1; ~K 2"),
        ("K 1 and credit or concurrent enrollment in K 2", "K 1; ~K 2"),
        ("K 1. Pre- or corequisite: K 2", "K 1; ~K 2"),
        ("K 1; K 2 should be taken concurrently", "K 1"),
        ("K 2 is a corequisite", ""),
        ("K 1, Corequisite: K 2", "K 1"),
        # Whatever else a cell holds.
        ("Prerequisite: K 1. K 2. Leads to K 3.", "K 1; K 2"),
        ("K 1 (K 2 recommended). Recommended preparation: K 3", "K 1"),
        ("K 1; not open to students with credit for K 2", "K 1"),
        ("K 1 required, K 2 recommended", "K 1"),
        ("Any course but not K 1", ""),
        ("K 1 and 2 other courses; 3 units of K; a score of 4", "K 1"),
    ],
)
def test_the_logic_of_a_prerequisite(text, expected):
    assert logic(KNOTS, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("K 10A-B-C", "K 10A; K 10B; K 10C"),
        ("K 10A–C", "K 10A; K 10B; K 10C"),
        ("K 10ABC", "K 10A; K 10B; K 10C"),
        ("K 10 bc", "K 10B; K 10C"),
        ("K 10A-10B", "K 10A; K 10B"),
        ("K 10A-AL", "K 10A; K 10AL"),
        ("K 10A, B, and C", "K 10A; K 10B; K 10C"),
        ("K 10A/B", "K 10A|K 10B"),
        ("K 10A or C", "K 10A|K 10C"),
        ("K 10A, C or better", "K 10A"),
    ],
)
def test_letter_ranges(text, expected):
    assert logic(["K 10A", "K 10AL", "K 10B", "K 10C"], text) == expected


@pytest.mark.parametrize(
    ("course", "text"),
    [
        ("XY.100.101", "XY.100.101."),
        ("Rop 1 ab", "Rop 1 ab"),
        ("Rop 1 ab", "Rop 1 a"),
        ("Bo 5", "Bo 5"),
        ("KNT/SAI 30", "KNT 30"),
        ("KNT/SAI 30", "KNT/SAI 30"),
        ("SAI 30", "KNT/SAI 30"),
        ("KNT 30/130", "KNT 130"),
        ("7.012", "7.012"),
        ("21-120", "21-120"),
        ("01:640:151", "01:640:151"),
        ("581325", "581325"),
        ("KNT108H1", "KNT108H"),
        ("KNT 1MD3", "KNT 1MD3"),
        ("G51KNT", "G51KNT"),
        ("KNT-UA 12", "KNT-UA 12"),
        ("KNT_0101", "KNT 0101"),
        ("R & S C10", "R & S C10"),
        ("DÜĞ 101", "DÜĞ 101"),
        ("NAV 12", "Navigation 12"),
        ("NAV 12", "Nav. 12"),
        ("MAR S 12", "Marine Studies 12"),
        ("Z 12", "12"),
    ],
)
def test_id_shapes(course, text):
    assert logic([course], text) == course


def test_the_end_of_a_subject_is_not_another_subject():
    assert logic(["EL ENG 1", "ENG 5"], "EL ENG 5") == ""


def test_a_subject_is_known_by_its_name_in_the_catalog():
    catalog = pd.DataFrame({"subject": "Ropework", "notes": ["", "Prereq: Ropework 1"]}, index=["K 1", "K 2"])
    assert derive_relations(catalog, Derivation()).course_a.tolist() == ["K 1"]


@pytest.mark.parametrize(
    "text",
    [
        "Students may not receive credit for MATH 1 and X 9.",
        "Credit not offered for X 9 after MATH 1.",
        "Antireq: MATH 1.",
        "Cannot be combined for credit with MATH 1.",
        "Exclusion(s): MATH 1. Corequisite: MATH 2.",
        "Not open to students with credit for MATH 1.",
        "Not open for credit to students who have taken MATH 1.",
        "No credit if taken after MATH 1.",
        "Students who have passed MATH 1 may not enroll.",
        "Only one of MATH 1 and X 9 may be taken for credit.",
        "Credit may be obtained for only one of X 9 or MATH 1.",
        "MATH 1 and X 9 cannot both be taken for credit.",
        "Credit cannot also be received for MATH 1.",
        "Not for students with credit in MATH 1.",
        "Credit for this course and MATH 1 will not be allowed.",
        "MATH 1 and X 9 are mutually exclusive.",
        "Mutually exclusive with MATH 1; see also MATH 2.",
    ],
)
def test_credit_wordings(text):
    assert stated(text) == {("equivalent", "MATH 1", "X 9")}


def test_only_one_of_three_ties_every_pair():
    assert stated("Credit for only one of X 9, MATH 1 or 2.") == {
        ("equivalent", "MATH 1", "MATH 2"),
        ("equivalent", "MATH 1", "X 9"),
        ("equivalent", "MATH 2", "X 9"),
    }


def test_columns_need_no_opening_words():
    found = read([*KNOTS, "Z 9"], prerequisites="K 1. Antireq: K 2", exclusions="K 3", cross_listed="K 4")
    assert found[["kind", "course_a"]].to_numpy().tolist() == [
        ["cross_listed", "K 4"],
        ["equivalent", "K 2"],
        ["equivalent", "K 3"],
        ["prerequisite", "K 1"],
    ]


def test_courses_that_require_each_other_are_corequisites():
    assert derive({"K 1": ("", "Prerequisite: K 2."), "K 2": ("", "Prerequisite: K 1.")}) == set()


def test_another_language_has_its_own_and_and_or():
    catalog = pd.DataFrame({"prerequisites": ["", "", "", "(K 1 oder K 2) und K 3"]}, index=KNOTS)
    found = derive_relations(catalog, Derivation(and_words=r"\bund\b", or_words=r"\boder\b"))
    assert found.group.tolist() == ["1", "1", ""]


@pytest.mark.parametrize("piece", ["(", "K 1 or ", "K 1, ", "one of ", "credit not ", "1-", "a", "A/", "; "])
def test_a_long_odd_cell_is_read_quickly(piece):
    start = time.process_time()
    assert "K 2" in logic(KNOTS, f"K 2; {piece * 2000} K 1")
    assert time.process_time() - start < 2


def open_after(relations, taken, courses=KNOTS):
    courses = pd.Index(courses)
    student = sparse.csr_array(np.float32([courses.isin(taken)]))
    return set(courses[~Restrictions(courses, relations).closed(student)[0]])


@pytest.mark.parametrize(
    ("text", "taken", "eligible"),
    [
        ("K 1 or K 2", ["K 2"], True),
        ("K 1 or K 2", ["K 3"], False),
        ("K 1 and K 2", ["K 2"], False),
        ("K 1 and (K 2 or K 3)", ["K 2", "K 3"], False),
        ("K 1 and (K 2 or K 3)", ["K 1", "K 3"], True),
        ("(K 1 and K 2) or K 3", ["K 3"], True),
        ("(K 1 and K 2) or K 3", ["K 1", "K 2"], True),
        ("(K 1 and K 2) or K 3", ["K 1"], False),
        ("K 1 or a placement test", [], True),
        ("K 1 (may be taken concurrently)", [], True),
    ],
)
def test_the_recommender_follows_the_logic(text, taken, eligible):
    assert ("K 4" in open_after(read(KNOTS, prerequisites=text), taken)) == eligible


def table(*rows):
    return pd.DataFrame(rows, columns=["kind", "course_a", "course_b", "group"][: len(rows[0])])


def test_restrictions_without_groups_or_with_unknown_courses():
    assert open_after(None, ["K 1"]) == {"K 2", "K 3", "K 4"}
    plain = table(("prerequisite", "K 1", "K 3"), ("prerequisite", "K 2", "K 3"), ("honors", "K 1", "Q 1"))
    assert open_after(plain, ["K 1"]) == {"K 2", "K 4"}
    grouped = table(
        ("prerequisite", "K 1", "K 2", "a"),
        ("prerequisite", "Q 1", "K 2", "a"),
        ("prerequisite", "K 1", "K 3", "a"),
        ("prerequisite", "K 1", "Q 2", ""),
        ("prerequisite", "Q 1", "K 4", None),
    )
    assert open_after(grouped, []) == {"K 1", "K 2", "K 4"}


def test_credit_restrictions_do_not_chain():
    relations = table(("equivalent", "K 1", "K 2"), ("equivalent", "K 2", "K 3"))
    assert open_after(relations, ["K 1"]) == {"K 3", "K 4"}


def test_no_credit_after_a_later_course_leaves_that_course_open():
    relations = table(("equivalent", "K 1", "K 2"), ("prerequisite", "K 1", "K 2"))
    assert "K 2" in open_after(relations, ["K 1"])
    assert "K 1" not in open_after(relations, ["K 2"])


def test_notes_are_read_and_evidence_is_kept():
    catalog = pd.DataFrame({"description": "Sets", "notes": ["", "Prerequisite: A 1."]}, index=["A 1", "A 2"])
    assert derive_relations(catalog, Derivation()).to_numpy().tolist() == [
        ["prerequisite", "A 1", "A 2", "", "Prerequisite: A 1"]
    ]


NUMBERED = {
    "M 1A": ("Calculus I", "Limits."),
    "M 1B": ("Calculus II", "Series."),
    "M H1A": ("Honors Calculus I", "Limits."),
    "M W1A": ("Calculus I (Online)", "Limits."),
    "M C7": ("Logic", "Proofs."),
    "P C9": ("Logic", "Proofs."),
}


def test_number_patterns():
    assert derive(NUMBERED) == {
        ("sequence", "M 1A", "M 1B"),
        ("honors", "M 1A", "M H1A"),
        ("online", "M 1A", "M W1A"),
        ("cross_listed", "M C7", "P C9"),
    }


def test_a_letter_alone_is_no_evidence():
    courses = {
        "H 5A": ("Ancient Rome", "Emperors."),
        "H 5B": ("Modern Japan", "Industry."),
        "H 9A": ("Special Topics", "Asia."),
        "H 9B": ("Special Topics", "Europe."),
        "H 7": ("Singing", "Voice."),
        "H 7G": ("Singing", "Tenor."),
        "H 7H": ("Singing", "Bass."),
        "H W7": ("Writing", "Essays."),
        "H C1": ("Methods", "Archives."),
        "S C1": ("Methods", "Surveys."),
    }
    assert derive(courses) == set()


def test_numbered_titles_need_a_prerequisite_to_be_a_sequence():
    courses = {"F 1": ("French I", ""), "F 2": ("French II", "Prerequisite: F 1."), "F 3": ("French III", "")}
    assert derive(courses) == {("prerequisite", "F 1", "F 2"), ("sequence", "F 1", "F 2")}


def test_rules_can_be_changed_or_turned_off():
    assert stated("Voraussetzung: MATH 1.", prerequisite="voraussetzung:") == {
        ("prerequisite", "MATH 1", "X 9")
    }
    assert stated("Same as MATH 1.", same_as="") == set()
    assert derive({"A 1": ("Art", ""), "A 1E": ("Art", "")}, online="E$") == {("online", "A 1", "A 1E")}
    assert derive(NUMBERED, honors="", online="", cross_listed="", sequence_letters="") == set()
    assert derive(NUMBERED, enabled=False) == set()


@pytest.mark.parametrize("pattern", ["(", "(?i)same as"])
def test_a_bad_pattern_is_refused(pattern):
    with pytest.raises(ValidationError, match="not a regular expression"):
        Derivation(same_as=pattern)


def test_the_campus_catalog_states_its_own_relations():
    catalog, relations = campus_catalog()
    key = ["kind", "course_a", "course_b"]
    expected = relations[~relations.kind.isin(["rigor", "topical"])]
    found = derive_relations(catalog, Derivation())
    expected, found = (set(table[key].itertuples(index=False, name=None)) for table in (expected, found))
    assert expected <= found
    # The file lists a sequence once, and not again for its honors and online versions.
    assert all(kind == "sequence" and a.split()[1][0] in "HW" for kind, a, _ in found - expected)


@pytest.mark.skipif("COURSEATLAS_MIRROR" not in os.environ, reason="needs the public data")
def test_nothing_is_invented_for_a_catalog_of_bare_titles(tmp_path):
    catalog = open_institution("nottingham", tmp_path).catalog
    assert len(catalog) == 800
    assert derive_relations(catalog, Derivation()).empty
