"""A pytest plug-in that lets nbval forgive what differs between processors, and nothing else.

Words and whole numbers must be equal. A decimal or a percentage may be off by one in its last place.
Two cell tags allow more:

approximate   for t-SNE, gensim, boosting and networks: numbers within 0.03 or a tenth, and rows in any order
word-lists    for lists of inferred words: four in five the same, in any order
"""

import re
from collections import Counter

from nbval.plugin import IPyNbCell

NUMBER = re.compile(r"(?<![\w.#])([-+]?\d[\d,]*(?:\.\d+)?%?)(?![\w.]\w|\w)")


def close(stored, fresh, approximate):
    scale = 100 if stored.endswith("%") else 1
    a, b = (float(text.rstrip("%").replace(",", "")) for text in (stored, fresh))
    last_place = 10 ** -len(stored.rstrip("%").partition(".")[2])
    if approximate:
        return abs(a - b) <= 1.001 * max(last_place, 0.03 * scale, 0.1 * abs(a) * (scale == 1 and abs(a) > 1))
    return abs(a - b) <= 1.001 * last_place * ("." in stored or scale == 100)


def same_text(stored, fresh, approximate):
    ours, theirs = NUMBER.split(stored), NUMBER.split(fresh)
    numbers = zip(ours[1::2], theirs[1::2], strict=False)
    return ours[::2] == theirs[::2] and all(close(a, b, approximate) for a, b in numbers)


def same_words(stored, fresh):
    ours, theirs = (Counter(re.findall(r"\w+", re.sub("<[^>]*>", " ", text))) for text in (stored, fresh))
    return (ours & theirs).total() >= 0.8 * max(ours.total(), theirs.total())


def agrees(stored, fresh, tags=()):
    ours, theirs = (re.split(r"<tr>|</tbody>", text) for text in (stored, fresh))
    if len(ours) != len(theirs):
        return False
    if "word-lists" in tags:
        return all(map(same_words, ours, theirs))
    if "approximate" not in tags:
        return same_text(stored, fresh, approximate=False)
    for row in ours:
        matches = [other for other in theirs if same_text(row.strip(), other.strip(), approximate=True)]
        if not matches:
            return False
        theirs.remove(matches[0])
    return True


def compare_outputs(self, test, ref, skip_compare=None, exactly=IPyNbCell.compare_outputs):
    """Fresh text that agrees is replaced by the stored text, so that nbval reports only what does not."""
    tags = self.cell.metadata.get("tags", [])
    for fresh, stored in zip(test, ref, strict=False):
        fresh, stored = fresh.get("data", fresh), stored.get("data", stored)
        for key in {"text", "text/plain", "text/html", "text/markdown"} & fresh.keys() & stored.keys():
            if agrees(stored[key], fresh[key], tags):
                fresh[key] = stored[key]
    return exactly(self, test, ref, skip_compare)


IPyNbCell.compare_outputs = compare_outputs
