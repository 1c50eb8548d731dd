"""The languages that a catalog may be written in."""

import snowballstemmer

# ISO 639 codes of those that have a list of stop words.
CODES = dict(
    pair.split(":")
    for pair in """arabic:ar armenian:hy basque:eu catalan:ca chinese:zh croatian:hr czech:cs danish:da dutch:nl
    english:en esperanto:eo estonian:et finnish:fi french:fr german:de greek:el hindi:hi hungarian:hu
    indonesian:id irish:ga italian:it japanese:ja korean:ko lithuanian:lt norwegian:no persian:fa polish:pl
    portuguese:pt romanian:ro russian:ru sesotho:st spanish:es swedish:sv thai:th turkish:tr ukrainian:uk""".split()  # noqa: SIM905
)
STEMMED = snowballstemmer.algorithms()
LANGUAGES = sorted({*CODES, *STEMMED})
