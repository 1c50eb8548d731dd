"""Learning platforms' logs, each as a mapping onto the events table."""

from typing import NamedTuple


class Format(NamedTuple):
    """`signature` names the columns that identify a log. `fields` are DuckDB expressions over its
    "double-quoted" columns, where a blank or absent one is NULL. A row with no learner, offering or resource
    is counted and left out. `alias` is a second name for the learner, used if the roster knows it better."""

    signature: list[str]
    fields: dict[str, str]


def found(text: str, pattern: str) -> str:
    return f"nullif(regexp_extract({text}, '{pattern}', 1), '')"


def utc(time: str) -> str:
    return rf"regexp_replace({time}, '([T ]\d+:[\d:.]+)$', '\1Z')"


def classify(text: str, **patterns: str) -> str:
    cases = (f"WHEN regexp_matches({text}, '{pattern}') THEN '{name}'" for name, pattern in patterns.items())
    return f"CASE {' '.join(cases)} ELSE 'other' END"


def xapi_course(activity: str) -> str:
    return f"""CASE WHEN "{activity}.definition.type" LIKE '%/course' THEN "{activity}.id" END"""


COURSERA_SECTION = found('"page_url"', r"^(?:\w+://[^/]+)?/[^/]+/([a-z_]+)")
MOODLE_FILE = found('"file"', r"^logs_(.+)_\d{8}-\d{4}")
MOODLE_USER = found('"Description"', r"^The user (?:with (?:the )?id )?[^\w-]?(\d+)")
XAPI_CONTEXT = [
    f"context.contextActivities.{kind}{n}" for kind in ("parent", "grouping") for n in ("", ".0", ".1", ".2")
]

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
            "item": 'coalesce("context.module.usage_key", "event.id", "data.id", "page", "context.page")',
            "time": utc('coalesce("time", "timestamp")'),
        },
    ),
    "moodle": Format(
        ["Time", "Component", "Description"],
        {
            # Only a whole site's log has a Course column. A course's log is named for the course.
            "offering": f"""coalesce(nullif("Course", '-'), {MOODLE_FILE})""",
            # "A as B" is a member of staff logged in as a learner.
            "learner": f"""CASE WHEN coalesce("Origin", '') NOT IN ('cli', 'restore')
                AND coalesce("User full name", '') NOT LIKE '% as %'
                THEN coalesce({MOODLE_USER},
                    nullif("User full name", '-')) END""",
            "alias": """nullif("User full name", '-')""",
            "resource": '"Component"',
            "item": """CASE WHEN "Event context" NOT LIKE 'User:%' THEN "Event context" END""",
            "time": '"Time"',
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
        },
    ),
    "xapi": Format(
        ["verb.id", "object.id"],
        {
            "offering": f"""coalesce({", ".join(map(xapi_course, [*XAPI_CONTEXT, "object"]))},
                {", ".join(f'"{activity}.id"' for activity in XAPI_CONTEXT)})""",
            "learner": """coalesce("actor.account.name", replace("actor.mbox", 'mailto:', ''),
                "actor.mbox_sha1sum", "actor.openid")""",
            "alias": '"actor.mbox"',
            "resource": f"""CASE WHEN "verb.id" NOT LIKE '%/voided'
                THEN {found('coalesce("object.definition.type", "verb.id")', "([^/#]+)/?$")} END""",
            "item": '"object.id"',
            "time": 'coalesce("timestamp", "stored")',
        },
    ),
}
