"""Simulated students who choose courses by rules. docs/development.md states the rules."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from courseatlas import SHIPPED
from courseatlas.inputs.simulated_log import simulate_log

SEMESTERS = 8
BATCH = 4_000  # students at a time, since each has a flag for every course
VARIANTS = ["online", "honors", "rigor"]
# Why a student considers a course: how many such ideas a semester, and how much each counts.
MOTIVES = {
    "requirement": (7, 15),
    "major": (3, 5),
    "minor": (1, 5),
    "interest": (2, 5),
    "hobby": (1, 5),
    "division": (1, 3),
    "breadth": (2, 3),
}
# A performance is ability less difficulty plus luck, each normal with this spread. Each cut earns a better grade.
ABILITY, DIFFICULTY, LUCK = 0.7, 0.4, 0.7
CUTS = [-1.6, -1.3, -0.6, 0.3]
RESULTS = pd.DataFrame(
    [
        ("enrolled", "F", False),
        *(("enrolled", grade, True) for grade in "DCBA"),
        ("enrolled", "W", False),
        ("dropped", "", False),
        ("waitlisted", "", False),
    ],
    columns=["status", "grade", "passes"],
)
FAILED, WITHDREW, DROPPED, WAITLISTED = 0, 5, 6, 7
# On the campus, two courses clash in one term, and one course prepares for another. Either is worth this much.
CLASH, ORDER, EFFECT = ("EDUC 10", "MATH 1A"), ("ECON 1", "HIST 7A"), 0.6


class Pools:
    """Weighted lists, one per row of a matrix, from which many students draw at once."""

    def __init__(self, weights: sparse.sparray) -> None:
        self.weights = sparse.csr_array(weights)
        self.weights.eliminate_zeros()
        self.total = np.append(0, self.weights.data.cumsum())

    def draw(self, pools: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A member of each pool, or -1 where the pool is empty or is itself -1."""
        first, end = self.weights.indptr[pools], self.weights.indptr[pools + 1]
        low, high = self.total[first], self.total[end]
        place = self.total.searchsorted(low + rng.random(len(pools)) * (high - low), side="right") - 1
        return np.where(first < end, np.append(self.weights.indices, -1)[np.minimum(place, end - 1)], -1)


def _grouped(keys: np.ndarray, members: np.ndarray, size: int) -> np.ndarray:
    """A row of members for each key, padded with -1."""
    place = pd.Series(keys).groupby(keys).cumcount().to_numpy()
    table = np.full((size, place.max(initial=0) + 1), -1)
    table[keys, place] = members
    return table


class Curriculum:
    """A catalog as arrays, with the requirements and the courses' appeal drawn from the seed."""

    def __init__(self, catalog: pd.DataFrame, relations: pd.DataFrame, rng: np.random.Generator) -> None:
        self.rng = rng
        columns = ["title", "description", "subject", "division", "level"]
        courses = catalog.reindex(columns=columns).astype(str).fillna("").rename_axis("course").reset_index()
        # Each special-topics course has three instructors, who borrow a theme from the division.
        topics = courses[courses.title.str.match("special topics", case=False)]
        self.courses = courses = pd.concat([courses, topics, topics], ignore_index=True)
        n = len(courses)
        self.subject, self.subjects = pd.factorize(courses.subject)
        self.division = pd.factorize(courses.division)[0]
        self.upper = (courses.level == "upper").to_numpy()
        self.topical = courses.course.isin(topics.course).to_numpy()
        self.kind = np.select(
            [courses.title.str.contains(rf"\b{k}\b", case=False) for k in ("thesis", "independent study")],
            ["thesis", "independent study"],
            "lecture",
        )
        self.lecture = self.kind == "lecture"
        self._link(catalog.index, relations)

        leads_to = np.bincount(self.plain[self.needs[self.needs >= 0]], minlength=n)
        liked = rng.lognormal(0, 0.6, n)[self.credit[:n]]
        self.appeal = liked * np.sqrt(1 + leads_to) * (self.plain == np.arange(n))
        self.season = np.where(self.upper & (leads_to == 0), rng.integers(-1, 2, n), -1)  # -1: every term
        self.by_subject = self._pools(self.subject, np.where(self.topical, 0.3, 1))
        self.by_division = self._pools(self.division, self.lecture & ~self.topical)
        open_to_all = (self.needs < 0).all(axis=1) * np.where(self.upper, 0.2, 1)
        self.breadth = self._pools(np.zeros(n, int), open_to_all * (self.lecture & ~self.topical))
        self._find_interests()
        self._draw_majors()
        self.difficulty = rng.normal(0, DIFFICULTY, n)[self.credit[:n]]

    def _pools(self, keys: np.ndarray, weights: np.ndarray) -> Pools:
        return Pools(sparse.coo_array((self.appeal * weights, (keys, np.arange(len(keys))))))

    def _link(self, ids: pd.Index, relations: pd.DataFrame) -> None:
        n = len(self.courses)
        a, b = ids.get_indexer(relations.course_a), ids.get_indexer(relations.course_b)

        def pairs(*kinds: str) -> tuple[np.ndarray, np.ndarray]:
            chosen = relations.kind.isin(kinds).to_numpy() & (a >= 0) & (b >= 0)
            return a[chosen], b[chosen]

        same = pairs("cross_listed", "equivalent", *VARIANTS)
        graph = sparse.coo_array((np.ones(len(same[0])), same), shape=(n, n))
        # Courses that share a credit stand in for one another. The last credit is the padding's.
        self.credit = np.append(connected_components(graph, directed=False)[1], n)
        self.plain = np.arange(n)
        self.variant = {kind: np.arange(n) for kind in VARIANTS}
        for kind in VARIANTS:
            plain, variant = pairs(kind)
            self.variant[kind][plain] = variant
            back = np.arange(n)
            back[variant] = plain
            self.plain = back[self.plain]
        listed = np.flatnonzero(self.plain == np.arange(n))
        self.listings = _grouped(self.credit[listed], listed, n)
        self.cross_listed = np.isin(np.arange(n), pairs("cross_listed"))
        before, after = pairs("prerequisite")
        self.needs = _grouped(after, before, n)
        first, second = pairs("sequence")
        self.sequel = np.full(n, -1)
        self.sequel[self.plain[first]] = second

    def _find_interests(self) -> None:
        """An interest is an uncommon word of some title. It leads to every course that uses the word."""
        courses, n = self.courses, len(self.courses)
        theme = np.where(self.topical, self.by_division.draw(self.division, self.rng), np.arange(n))
        titles, texts = (
            courses[column].take(theme).reset_index(drop=True).str.lower().str.findall(r"\w{4,}").explode()
            for column in ("title", "description")
        )
        stems = pd.Index(titles.dropna().str[:6].unique())

        def uses(words: pd.Series) -> sparse.csr_array:
            stem = stems.get_indexer(words.fillna("").str[:6])
            places = words.index[stem >= 0], stem[stem >= 0]
            return sparse.csr_array((np.ones(len(places[0])), places), shape=(n, len(stems))).sign()

        in_title, in_text = uses(titles), uses(texts)
        spread = (in_title + in_text).sign().sum(axis=0)
        self.words = Pools(in_title * ((spread > 1) & (spread <= max(10, 0.04 * n))))
        self.by_word = Pools((3 * in_title + in_text).T * (self.appeal * self.lecture))

    def _draw_majors(self) -> None:
        """A major requires some courses of its subject, two of its division and one of the whole campus."""
        rng, majors = self.rng, np.arange(len(self.subjects))
        regular = self.lecture & ~self.topical
        self.home = self.division[np.unique(self.subject, return_index=True)[1]]
        lower, upper = (self._pools(self.subject, regular & (self.upper == level)) for level in (False, True))
        shared = self._pools(self.division, regular & ~self.upper)
        plan = [pool.draw(majors, rng) for pool in [lower] * 3 + [upper] * 6]
        plan += [shared.draw(self.home, rng), shared.draw(self.home, rng)]
        plan.append(self.breadth.draw(np.zeros(1, int), rng).repeat(len(majors)))
        self.plan = np.column_stack(plan)
        size = np.bincount(self.subject, regular) * rng.lognormal(0, 0.45, len(majors))
        self.share = size / size.sum()
        # A major leans to the rigorous versions as far as its own courses' prerequisites name them.
        is_plain = self.variant["rigor"] != np.arange(len(regular))
        is_rigorous = np.isin(np.arange(len(regular)), self.variant["rigor"][is_plain])
        plain, rigorous = (
            np.bincount(self.subject, np.append(flag, False)[self.needs].sum(axis=1))
            for flag in (is_plain, is_rigorous)
        )
        self.rigor = (rigorous + 0.1) / (rigorous + plain + 1)


class Students:
    """A batch of students, followed through their semesters."""

    def __init__(self, curriculum: Curriculum, size: int, traits: bool, planted: np.ndarray) -> None:
        self.curriculum = c = curriculum
        self.clash, self.order = planted
        self.rng = rng = c.rng
        self.major = rng.choice(len(c.share), size, p=c.share)
        anything = c.breadth.draw(np.zeros(size, int), rng)
        self.interest = c.words.draw(c.by_subject.draw(self.major, rng), rng)
        self.hobby = c.words.draw(anything, rng)
        found = c.by_word.draw(self.interest, rng)
        self.minor = c.subject[np.where(found >= 0, found, anything)]
        # The chance of taking each kind of variant, where there is one.
        self.leaning = {
            "rigor": np.where(rng.random(size) < c.rigor[self.major], 0.95, 0.03),
            "honors": np.where(rng.random(size) < 0.12, 0.75, 0.01),
            "online": np.where(rng.random(size) < 0.15, 0.7, 0.03),
        }
        if not traits:
            for kind in ("honors", "online"):
                self.leaning[kind] = np.full(size, self.leaning[kind].mean())
        self.ability = rng.normal(0, ABILITY, size)
        self.passed = np.zeros((size, len(c.credit)), bool)
        self.passed[:, -1] = True
        self.latest = np.zeros(0, int), np.zeros(0, int)

    def ideas(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Who considers which course this semester, and how keenly."""
        c, rng, size = self.curriculum, self.rng, len(self.major)
        sources = {
            "major": (c.by_subject, self.major),
            "minor": (c.by_subject, self.minor),
            "interest": (c.by_word, self.interest),
            "hobby": (c.by_word, self.hobby),
            "division": (c.by_division, c.home[self.major]),
            "breadth": (c.breadth, np.zeros(size, int)),
        }
        who, course = self.latest
        ideas = [(who, np.where(rng.random(len(who)) < 0.7, c.sequel[c.plain[course]], -1), 20)]
        for motive, (count, weight) in MOTIVES.items():
            who = np.arange(size).repeat(count)
            if motive == "requirement":
                course = c.plan[self.major[who], rng.integers(c.plan.shape[1], size=len(who))]
            else:
                pools, keys = sources[motive]
                course = pools.draw(keys[who], rng)
            ideas.append((who, course, weight))
        who, course, keen = np.concatenate([np.broadcast_arrays(*idea) for idea in ideas], axis=1)
        new = ~self.passed[who, c.credit[course]]
        return who[new], course[new], keen[new]

    def version(self, who: np.ndarray, course: np.ndarray) -> np.ndarray:
        """The listing that suits each student: their own subject's, then the variants they lean to."""
        c = self.curriculum
        course = c.plain[course]
        listings = c.listings[c.credit[course]]
        own = (c.subject[listings] == self.major[who, None]) & (listings >= 0)
        switch = own.any(axis=1) & (c.subject[course] != self.major[who]) & (self.rng.random(len(who)) < 0.8)
        suited = np.where(switch, listings[np.arange(len(who)), own.argmax(axis=1)], course)
        # Cross-listings are one class, so free seats decide more often than between equivalent courses.
        liking = 0.3 * (2 * own + (listings == course[:, None])) + self.rng.gumbel(size=own.shape)
        seated = listings[np.arange(len(who)), np.where(listings >= 0, liking, -np.inf).argmax(axis=1)]
        course = np.where(c.cross_listed[course], seated, suited)
        for kind, chance in self.leaning.items():
            course = np.where(self.rng.random(len(who)) < chance[who], c.variant[kind][course], course)
        return course

    def results(self, who: np.ndarray, course: np.ndarray) -> np.ndarray:
        """The row of RESULTS for each of a semester's choices."""
        c, rng, chance = self.curriculum, self.rng, self.rng.random(len(who))
        seated = chance >= 0.07
        both = np.intersect1d(*(who[seated & (course == each)] for each in self.clash))
        clashing = np.isin(who, both) & np.isin(course, self.clash)
        prepared = (course == self.order[1]) & self.passed[who, c.credit[self.order[0]]]
        performance = self.ability[who] - c.difficulty[course] + rng.normal(0, LUCK, len(who))
        grade = np.searchsorted(CUTS, performance + EFFECT * prepared - EFFECT * clashing)
        gives_up = (grade == FAILED) & (rng.random(len(who)) < 1 / 3)
        return np.select([chance < 0.02, ~seated, gives_up], [WAITLISTED, DROPPED, WITHDREW], grade)

    def enroll(self, semester: int, load: float) -> pd.DataFrame:
        c, rng = self.curriculum, self.rng
        who, course, weight = self.ideas()
        # A student who lacks a prerequisite considers that course instead.
        blocked = np.arange(len(who))
        for _ in range(SEMESTERS):
            course[blocked] = self.version(who[blocked], course[blocked])
            needs = c.needs[course[blocked]]
            missing = ~self.passed[who[blocked, None], c.credit[needs]]
            lacks = missing.any(axis=1)
            blocked = blocked[lacks]
            course[blocked] = needs[lacks, missing[lacks].argmax(axis=1)]
        allowed = (c.season[course] != semester % 2) & (c.lecture[course] | (semester >= 6))
        allowed &= ~c.upper[course] | (rng.random(len(who)) < (semester / 4) ** 2)
        allowed[blocked] = False
        rows = pd.DataFrame({"student": who, "course": course, "credit": c.credit[course]})[allowed]
        wait = rng.exponential(1 / weight[allowed])
        rows = rows.take(np.argsort(who[allowed] + wait / (1 + wait))).drop_duplicates(["student", "credit"])
        room = rng.normal(load + 0.5, 0.7, len(self.major)).astype(int).clip(1)
        rows = rows[rows.groupby("student").cumcount() < room[rows.student]]
        rows["result"] = self.results(rows.student.to_numpy(), rows.course.to_numpy())
        passes = rows[RESULTS.passes.to_numpy()[rows.result]]
        self.passed[passes.student, passes.credit] = True
        self.latest = passes.student.to_numpy(), passes.course.to_numpy()
        return rows.assign(semester=semester, major=self.major[rows.student])


def simulate(
    catalog: pd.DataFrame,
    relations: pd.DataFrame,
    students: int = 8_000,
    seed: int = 0,
    terms: int = 16,
    load: float = 4.3,
    traits: bool = True,
    clash: tuple[str, str] = CLASH,
    order: tuple[str, str] = ORDER,
) -> pd.DataFrame:
    """A registrar's rows for any catalog (indexed by course), from Fall 2016. `load` is courses a term.

    Without `traits`, honors and online versions are as popular, but no student leans to them more than another.
    `clash` and `order` have no effect unless the catalog has both of their courses.
    """
    rng = np.random.default_rng(seed)
    curriculum = Curriculum(catalog, relations, rng)
    planted = catalog.index.get_indexer([*clash, *order]).reshape(2, 2)
    planted[(planted < 0).any(axis=1)] = -1
    parts = []
    for start in range(0, students, BATCH):
        batch = Students(curriculum, min(BATCH, students - start), traits, planted)
        semesters = [batch.enroll(semester, load) for semester in range(SEMESTERS)]
        parts += [rows.assign(student=rows.student + start) for rows in semesters]
    rows = pd.concat(parts, ignore_index=True)

    # Transfer students spent two years elsewhere, some students leave, and the records cover only `terms`.
    first = np.where(rng.random(students) < 0.15, 4, 0)
    last = np.minimum(first + rng.geometric(0.03, students), SEMESTERS - 1)
    setbacks = rows[rows.result.isin([FAILED, WITHDREW]) & (rows.semester >= first[rows.student])]
    setbacks = setbacks[rng.random(len(setbacks)) < 0.05]  # each may be the one that makes a student leave
    np.minimum.at(last, setbacks.student, setbacks.semester)
    entry = 2 * rng.integers(-(last // 2), (terms - 1 - first) // 2 + 1)
    rows["term"] = entry[rows.student] + rows.semester
    arrival = rows[(rows.semester == 4) & (first[rows.student] == 4)].drop_duplicates("student")
    rows = rows[rows.semester.between(first[rows.student], last[rows.student])]
    rows = pd.concat([rows, arrival.assign(course=-1, result=-1)])
    return _records(rows[rows.term.between(0, terms - 1)], curriculum, students, terms)


def _records(rows: pd.DataFrame, c: Curriculum, students: int, terms: int) -> pd.DataFrame:
    """Add lab and discussion rows, and name everything. Code -1 is the transfer pseudo-course."""
    n = len(c.courses)
    lab = c.courses.description.str.contains("laboratory").to_numpy()
    discussion = c.courses.description.str.contains("hour of discussion").to_numpy()
    sections = [rows[np.append(has, False)[rows.course]] for has in (lab, discussion)]
    rows = pd.concat(
        [rows.assign(kind=rows.course), sections[0].assign(kind=n), sections[1].assign(kind=n + 1)]
    ).sort_values(["student", "term"], kind="stable")
    # Two lecturers take turns by year, except in special topics. An assistant has the other sections.
    turn = np.where(rows.kind >= n, 2, ~c.topical[rows.course] * (rows.term // 2 % 2))

    def named(names: list[str], codes: pd.Series) -> pd.Categorical:
        return pd.Categorical(names).take(codes.to_numpy())

    seasons = [f"{('Fall', 'Spring')[term % 2]} {2016 + (term + 1) // 2}" for term in range(terms)]
    return pd.DataFrame(
        {
            "student": named([f"S{i:07}" for i in range(students)], rows.student),
            "course": named([*c.courses.course, "TRANSFER"], rows.course),
            "term": pd.Categorical.from_codes(rows.term, seasons, ordered=True),
            "major": named(list(c.subjects), rows.major),
            "instructor": named([f"T{i:06}" for i in range(3 * n)] + [""] * 3, 3 * rows.course + turn),
            "kind": named([*c.kind.tolist(), "lab", "discussion", "transfer"], rows.kind),
            "status": named([*RESULTS.status, "enrolled"], rows.result),
            "grade": named([*RESULTS.grade, "TR"], rows.result),
        }
    )


def enlarge(
    catalog: pd.DataFrame, relations: pd.DataFrame, courses: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Repeat a catalog up to a number of courses. Each copy has its own ids, subjects and departments."""
    ids = "|".join(map(re.escape, catalog.index))
    marked = catalog.description.str.replace(rf"\b(?:{ids})\b", lambda found: "\t" + found[0], regex=True)
    catalogs, links = [catalog], [relations]
    for copy in range(1, -(-courses // len(catalog))):
        tag = "".join(chr(ord("A") + int(digit)) for digit in str(copy)) + "_"
        own = {column: tag + catalog[column] for column in ("subject", "department")}
        renamed = catalog.assign(description=marked.str.replace("\t", tag), **own)
        catalogs.append(renamed.set_axis(tag + catalog.index))
        ends = {column: tag + relations[column] for column in ("course_a", "course_b")}
        links.append(
            relations.assign(group=relations.group.str.replace(r"^(.)", rf"{tag}\1", regex=True), **ends)
        )
    catalog, relations = pd.concat(catalogs).head(courses), pd.concat(links)
    inside = relations.course_a.isin(catalog.index) & relations.course_b.isin(catalog.index)
    broken = relations.group[~inside & (relations.group != "")]
    return catalog, relations[inside & ~relations.group.isin(broken)].reset_index(drop=True)


def campus_catalog() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The example campus's catalog, indexed by course, and its relations."""
    catalog, relations = (
        pd.read_csv(SHIPPED / "data" / "campus" / name, dtype=str, keep_default_na=False)
        for name in ("catalog.csv", "relations.csv")
    )
    return catalog.set_index("course"), relations


def write_campus(folder: Path, seed: int) -> None:
    """Write the example campus's settings and every file that they name."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("institution.yml", "catalog.csv", "relations.csv"):
        shutil.copyfile(SHIPPED / "data" / "campus" / name, folder / name)
    tables = {"enrollments": simulate(*campus_catalog(), seed=seed), **simulate_log(seed)}
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
