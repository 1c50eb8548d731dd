"""Learning platforms' logs, each as a mapping onto the events table."""

from pathlib import Path
from typing import NamedTuple

import yaml

from courseatlas.inputs.grids import plain


class Format(NamedTuple):
    """`signature` names the columns that identify a log; "A|B" is either. `fields` are DuckDB expressions over
    its "double-quoted" columns, where a blank or absent one is NULL. A row with no learner, offering or resource
    is counted and left out. Three fields are for formats alone:

    alias     a second name for the learner, used if the roster knows it better or a row has no other
    ignored   why a row is no learner's activity, if it is not
    within    the platform's id of the course, where a row gives it; one offering may not have two
    """

    signature: list[str]
    fields: dict[str, str]

    def lacks(self, names: list[str]) -> list[str]:
        return [choice for choice in self.signature if set(map(plain, choice.split("|"))).isdisjoint(names)]


def found(text: str, pattern: str) -> str:
    return f"nullif(regexp_extract({text}, '{pattern}', 1), '')"


def utc(time: str) -> str:
    return rf"CASE WHEN {time} LIKE '%Z' THEN {time} ELSE regexp_replace({time}, '([T ]\d+:[\d:.]+)$', '\1Z') END"


def classify(text: str, **patterns: str) -> str:
    cases = (f"WHEN regexp_matches({text}, '{pattern}') THEN '{name}'" for name, pattern in patterns.items())
    return f"CASE {' '.join(cases)} ELSE 'other' END"


def inside(column: str, path: str) -> str:
    """A value within a cell that holds JSON."""
    return f"""CASE WHEN "{column}" LIKE '{{%' THEN json_extract_string(TRY_CAST("{column}" AS JSON), '{path}') END"""


def reference(column: str) -> str:
    """Caliper gives an entity whole, or only its id."""
    return f"""CASE WHEN "{column}" LIKE '{{%' THEN "{column}.id" ELSE "{column}" END"""


def activities(kind: str) -> str:
    """xAPI's context activities of one kind, which are one object or a list."""
    cell = f'"context.contextActivities.{kind}"'
    return f"json_extract(CASE WHEN {cell} LIKE '[%' THEN {cell} ELSE '[' || coalesce({cell}, '') || ']' END, '$[*]')"


def xapi_course(kind: str) -> str:
    typed = f"regexp_matches(json_extract_string(each, '$.definition.type'), '{XAPI_COURSE}')"
    return f"json_extract_string(list_filter({activities(kind)}, lambda each: {typed})[1], '$.id')"


MOODLE = yaml.safe_load(Path(__file__).with_name("moodle.yml").read_bytes())
MOODLE_NAMES = {
    plain(other): plain(name) for name, others in MOODLE["columns"].items() for other in [name, *others]
}
MOODLE_FILE = found('"file"', r"^logs_(.+)_\d{8}-\d{4}")
MOODLE_NAME = """nullif("User full name", '-')"""
MOODLE_SUBJECT = found('"Description"', r"^(?:The u|U)ser (?:with (?:the )?id )?(?:&#0?39;|[^\w-])?(\d+)\b")
MOODLE_COURSE = found('"Description"', r"course with id (?:&#0?39;|\D)?(\d+)")
# The id that opens a description is the actor's only if nobody else is affected, and the wording is not passive.
MOODLE_ID = f"""CASE
    WHEN coalesce(nullif("Affected user", '-'), {MOODLE_NAME}) IS DISTINCT FROM {MOODLE_NAME} THEN NULL
    WHEN "Description" LIKE 'The user with id ''%'' viewed %' AND "Description" NOT LIKE 'The user with id ''-%'
        THEN split_part("Description", '''', 2) -- most rows, several times sooner than by a pattern
    WHEN regexp_matches("Description", '^The user with id .\\d+. (has been|has had|was) ') THEN NULL
    ELSE {MOODLE_SUBJECT} END"""
XAPI_COURSE = "(?i)[/#]course(.?(offering|run|instance))?/?$"
COURSERA_SECTION = found('"page_url"', r"^(?:\w+://[^/]+)?/[^/]+/([a-z_]+)")


def moodle_names(header: list[str], by_order: bool = True) -> list[str]:
    """A Moodle log's columns by their English names. In a language that is not listed, their order tells."""
    names = [MOODLE_NAMES.get(plain(name), plain(name)) for name in header]
    usual = list(map(plain, MOODLE["columns"]))
    if (
        by_order
        and len(names) == len(usual)
        and all(name == ours or name not in usual for name, ours in zip(names, usual, strict=True))
    ):
        return usual
    return names


FORMATS = {
    "coursera": Format(
        ["key", "username", "timestamp", "page_url"],
        {
            "offering": found('"page_url"', r"^(?:\w+://[^/]+)?/([^/?#]+)"),
            "learner": '"username"',
            "resource": f"""CASE WHEN "key" = 'user.video.lecture.action' THEN 'lecture'
                ELSE coalesce({COURSERA_SECTION}, 'other') END""",
            "item": found('"page_url"', r"((?:lecture|quiz|thread)(?:_id=|/)\d+)"),
            "time": '"timestamp"',
        },
    ),
    "openedx": Format(
        ["context.course_id"],
        {
            "offering": '"context.course_id"',
            "learner": 'coalesce("context.user_id", "username", "context.username")',
            "alias": 'coalesce("username", "context.username")',
            # A server event's type is a URL, which may name a person: only these classes are kept.
            "resource": classify(
                'coalesce("name", "event_type")',
                forum="forum|/discussion",
                video="^[^/]*(video|transcript)|type@video",
                problem="problem|showanswer|openassessment",
                page="^seq_|^page_close|^edx.ui.lms|/courseware|book",
            ),
            "item": f"""coalesce("context.module.usage_key", "event.id", {inside("event", "$.id")},
                "data.id", {inside("data", "$.id")}, "page", "context.page")""",
            "time": utc('coalesce("time", "timestamp")'),
        },
    ),
    "moodle": Format(
        ["Time", "Component", "Description"],
        {
            # A download has no Course column unless someone adds one. A course's log is named for the course.
            "offering": f"""coalesce(nullif("Course", '-'), {MOODLE_FILE})""",
            # "A as B" is a member of staff logged in as a learner.
            "learner": f"""CASE WHEN coalesce("Origin", '') NOT IN ('cli', 'restore')
                AND NOT regexp_matches(coalesce("User full name", ''), ' ({"|".join(MOODLE["logged_in_as"])}) ')
                THEN coalesce({MOODLE_ID}, {MOODLE_NAME}) END""",
            "alias": MOODLE_NAME,
            "resource": '"Component"',
            "item": f"""CASE WHEN NOT regexp_matches("Event context", '^({"|".join(MOODLE["user_context"])}) ?:')
                THEN "Event context" END""",
            "time": '"Time"',
            "within": f"""CASE WHEN contains("Description", 'viewed the course with') THEN {MOODLE_COURSE} END""",
        },
    ),
    "moodle_table": Format(
        ["userid", "courseid", "timecreated", "origin|realuserid|edulevel"],
        {
            "offering": """nullif("courseid", '0')""",
            # 0 is a visitor and -1 the system. `realuserid` is a member of staff logged in as a learner.
            "learner": """CASE WHEN "userid" NOT IN ('0', '-1') AND coalesce("realuserid", '0') = '0'
                AND coalesce("origin", '') NOT IN ('cli', 'restore') THEN "userid" END""",
            "resource": """coalesce("component", 'activity')""",
            "item": '"contextid"',
            "time": '"timecreated"',
        },
    ),
    "canvas": Format(
        ["timestamp", "user_id", "course_id", "web_application_controller"],
        {
            "offering": '"course_id"',
            "learner": 'CASE WHEN "real_user_id" IS NULL THEN "user_id" END',  # not staff acting as a learner
            "resource": """CASE WHEN "quiz_id" IS NOT NULL THEN 'quizzes'
                WHEN "discussion_id" IS NOT NULL THEN 'discussion_topics'
                WHEN "assignment_id" IS NOT NULL THEN 'assignments'
                ELSE coalesce(split_part("web_application_controller", '/', 1), 'other') END""",
            "item": """coalesce('quiz ' || "quiz_id", 'discussion ' || "discussion_id",
                'assignment ' || "assignment_id")""",
            "time": utc('"timestamp"'),
            "ignored": r"""CASE WHEN "web_application_action" IN ('ping', 'unread_count', 'activity_stream_summary')
                OR regexp_matches("url", '/(ping|unread_count|activity_stream/summary)(\?|$)')
                OR ("web_application_controller" = 'page_views' AND "web_application_action" = 'update')
                THEN 'background requests of an open tab' END""",
        },
    ),
    "xapi": Format(
        ["verb.id", "object.id"],
        {
            "offering": f"""coalesce({", ".join(map(xapi_course, ["parent", "grouping", "category", "other"]))},
                CASE WHEN regexp_matches("object.definition.type", '{XAPI_COURSE}') THEN "object.id" END,
                -- a parent that has some other type is a part of the course
                CASE WHEN json_extract_string({activities("parent")}[1], '$.definition.type') IS NOT NULL
                    THEN json_extract_string({activities("grouping")}[1], '$.id') END,
                json_extract_string({activities("parent")}[1], '$.id'),
                json_extract_string({activities("grouping")}[1], '$.id'))""",
            "learner": """coalesce("actor.account.name", replace("actor.mbox", 'mailto:', ''),
                "actor.mbox_sha1sum", "actor.openid")""",
            "alias": '"actor.mbox"',
            "resource": f"""CASE WHEN "verb.id" NOT LIKE '%/voided'
                THEN {found('coalesce("object.definition.type", "verb.id")', "([^/#]+)/?$")} END""",
            "item": '"object.id"',
            "time": 'coalesce("timestamp", "stored")',
        },
    ),
    "caliper": Format(
        ["actor|actor.id", "action", "eventTime"],
        {
            # A learners' group is part of a section, which is the offering.
            "offering": f"""CASE WHEN "group.type" = 'Group' THEN {reference("group.subOrganizationOf")}
                ELSE {reference("group")} END""",
            "learner": f"""CASE WHEN coalesce("actor.type", 'Person') = 'Person' AND "eventTime" IS NOT NULL
                THEN {reference("actor")} END""",
            "alias": found(reference("actor"), "([^/:]+)$"),
            "resource": """coalesce("object.type", regexp_replace("type", '(.)Event$', '\\1'))""",
            "item": reference("object"),
            "time": utc('"eventTime"'),
        },
    ),
    "brightspace": Format(
        ["OrgUnitId", "UserId", "Timestamp|DayAccessed|DatePosted|TimeStarted|DateCompleted"],
        {
            "offering": '"OrgUnitId"',
            "learner": '"UserId"',
            "resource": """CASE WHEN "QuizId" IS NOT NULL THEN 'quiz' WHEN "TopicId" IS NOT NULL THEN 'discussion'
                WHEN "ContentObjectId" IS NOT NULL THEN 'content' ELSE 'course' END""",
            "item": 'coalesce("QuizId", "TopicId", "ContentObjectId")',
            # DayAccessed is a local day, whatever zone follows it.
            "time": f"""coalesce(regexp_replace("DayAccessed", 'T.*', ''),
                {utc('coalesce("Timestamp", "DatePosted", "TimeStarted", "DateCompleted")')})""",
        },
    ),
    "blackboard": Format(
        ["EVENT_TYPE", "USER_PK1", "COURSE_PK1", "TIMESTAMP"],
        {
            "offering": '"COURSE_PK1"',
            "learner": '"USER_PK1"',
            "resource": classify(
                """lower(concat_ws(' ', "EVENT_TYPE", "INTERNAL_HANDLE"))""",
                discussion="discussion|forum| db_",
                assessment="assessment|assignment",
                grades="grade",
                announcements="announcement",
                content="content",
            ),
            "item": """coalesce('content ' || "CONTENT_PK1", 'forum ' || "FORUM_PK1")""",
            "time": '"TIMESTAMP"',
        },
    ),
}
