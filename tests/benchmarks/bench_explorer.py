"""The explorer at 5,000 courses and 300 dimensions: size, time to show, frame times and exactness.

Titles and descriptions are 5,000 of Berkeley's, so COURSEATLAS_MIRROR must be set. Vectors, positions and
topics are random, clustered by department; random numbers are the worst case for size.
"""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from courseatlas.courses.space import Space, unit
from courseatlas.publishing.explorer import FIELDS, explorer_page

COURSES, DIMENSIONS = 5000, 300
# Reading a pixel back makes the browser finish drawing within the timed span.
FRAME_TIMES = """async ([zoom, zooming]) => {
  moveView(0, 0, zoom);
  const times = [];
  for (let i = 0; i < 60; i++) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    if (zooming) view.zoom *= 1.01; else view.x += 5 / scale();
    paint();
    pen.getImageData(0, 0, 1, 1);
    times.push(performance.now() - start);
  }
  return times;
}"""


def university():
    rng = np.random.default_rng(0)
    catalog = pd.read_csv(Path(os.environ["COURSEATLAS_MIRROR"]) / "catalogs" / "berkeley_courses.csv")
    catalog = catalog.dropna().drop_duplicates("course_code").sample(COURSES, random_state=0)
    courses = catalog.set_index("course_code").reindex(columns=FIELDS, fill_value="")
    group = pd.factorize(courses["department"])[0]
    centers = rng.uniform(-50, 50, (group.max() + 1, 2))
    courses["subject"], courses["students"] = courses["department"], rng.integers(20, 2000, COURSES)
    courses["division"] = [f"Division {int(np.arctan2(*center) + np.pi)}" for center in centers[group]]
    vectors = rng.normal(size=(len(centers), DIMENSIONS))[group] + rng.normal(size=(COURSES, DIMENSIONS))
    points = pd.DataFrame(centers[group] + rng.normal(0, 2, (COURSES, 2)), courses.index, ["x", "y"])
    words = courses["description"].str.lower().str.findall("[a-z]{5,}").explode().value_counts().index[:5000]
    topics = pd.DataFrame({"course": courses.index.repeat(20), "word": rng.choice(words, COURSES * 20)})
    return courses, Space(courses.index, vectors.astype(np.float32)), points, topics


def timed(function):
    start = time.process_time()
    return function(), time.process_time() - start


def page_clock(page):
    """A function that gives the CPU time of the page's main thread, in milliseconds."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    return lambda: next(
        1000 * m["value"]
        for m in session.send("Performance.getMetrics")["metrics"]
        if m["name"] == "ThreadTime"
    )


def main():
    courses, space, points, topics = university()
    text, seconds = timed(lambda: explorer_page("Benchmark", True, courses, space, points, topics))
    size = len(text.encode())
    plain = len(
        json.dumps(
            [courses.to_dict("list"), space.vectors.astype(float).round(4).tolist(), list(topics["word"])]
        )
    )
    print(
        f"file: {size / 1e6:.2f} MB in {seconds:.1f} s; as plain JSON {plain / 1e6:.1f} MB ({plain / size:.1f}x)"
    )
    (rows, _), fast = timed(space.neighbors)
    wanted, slow = timed(lambda: [list(space.rows(space.nearest(course).index)) for course in space.courses])
    same = sum(a == b for a, b in zip(rows.tolist(), wanted, strict=True))
    print(
        f"neighbors: {same} of {COURSES} equal Space.nearest; {fast:.1f} s against {slow:.1f} s ({slow / fast:.0f}x)"
    )

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        file = Path(folder) / "atlas.html"
        file.write_text(text, "utf-8")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        loads = []
        for _ in range(5):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            cpu = page_clock(page)
            page.goto(file.as_uri())
            loads.append((int(page.wait_for_selector("body[data-shown]").get_attribute("data-shown")), cpu()))
        print("first paint, median of 5: {:.0f} ms, with {:.0f} ms of CPU".format(*np.median(loads, axis=0)))
        for action in ("pan", "zoom"):
            for zoom in (1, 3, 8):
                before = cpu()
                times = page.evaluate(FRAME_TIMES, [zoom, action == "zoom"])
                middle, high = np.percentile(times, [50, 95])
                used = (cpu() - before) / len(times)
                print(
                    f"{action} at {zoom}x, a frame: median {middle:.1f} ms, 95% {high:.1f} ms, CPU {used:.1f} ms"
                )
        triples = np.random.default_rng(0).choice(COURSES, (200, 3), replace=False)
        answers = page.evaluate("(all) => all.map((given) => solveAnalogy(...given)[0][0])", triples.tolist())
        exact = [
            space.nearest(unit(space[b]) - unit(space[a]) + unit(space[c]), 1, [a, b, c]).index[0]
            for a, b, c in space.courses.to_numpy()[triples]
        ]
        print(
            f"analogies: {(space.courses[answers] == exact).sum()} of 200 first answers equal the library's"
        )


if __name__ == "__main__":
    main()
