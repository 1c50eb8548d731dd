import os

import pandas as pd
import pytest
from pydantic import ValidationError

from courseatlas.inputs.institution import open_institution
from courseatlas.inputs.relations import Derivation, derive_relations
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
        ("A prerequisite for MATH 2.", []),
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
