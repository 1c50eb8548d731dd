# What registrars' statuses and grades mean. Letter case does not count.
# A status that is in neither list, nor in the settings, is refused.
kept: [
  e, en, enr, enrl, enrolled, ewat, re, rw, r, reg, registered, web registered, registered web, web registration,
  active, add, added, new, current, in progress, complete, completed, graded, pass, passed, fail, failed, incomplete,
]
dropped: [
  d, dd, dw, dc, df, dr, w, wd, ww, wc, wl, wf, wp, wu, wn, aw, x, au, ns, tr, drwl, adrp, canc, wdrw,
]
dropped_pattern: >-
  withdr|drop|cancel|wait|audit|no.?show|never attend|delet|transfer|inactive|^(un|de|not )-?(enrol|regist)
# Single letters that are known only in a file whose statuses are all Colleague's: elsewhere C may be "completed".
colleague:
  kept: [n, a]
  dropped: [c, d, w, x, tr, pr, nc]

# Punctuation does not count either: W* is W, and W/P is WP.
withdrawal_grades: [
  W, WD, WF, WP, WU, WN, WX, WW, WL, WA, WM, WDN, WDR, WTH, UW, AW, LW, LWD, DR, DRP, AU, AUD, NW,
  WS, WE, WT, WC, WG, WNA, WDF, WDP, W1, W2, EW, MW, FW, Q, Withdrawn, Withdrew, Withdrawal, Dropped, Audit, No Show,
]
# Marks for work that was not done.
absent: [ABS, ABI, ABJ, ABSENT, ABSENTE, AUSENTE, ASSENTE, DEF, DNS, DNW, DNA, FNS, NS, NE, NP, NO SHOW, NO PRESENTADO]

# Grades that are not a pass, unless `failing:` says otherwise. D passes, and so does E in a scale that has an F.
failing_grades: [F, F*, FA, FL, FX, XF, Fail, Failed, NP, NC, U]
# Without `failing:`, only these are known to be a pass. Signs do not count: B+ is B.
passing_pattern: "[a-e]|ab|ba|bc|cb|cd|dc|p|ps|pa|s|cr|h|hp|hd|dn|di|sat|satisfactory|pass|passed|credit|merit|distinction"
pending_grades: [I, IN, INC, IC, IP, NR, NG, RD, RP, Z, "-", "--", Incomplete, In Progress]
# Of the statuses and grades that leave a course, these are withdrawals, and those below are not even attempts.
withdrew_pattern: withdr|^(w|wd|ww|wc|wf|wp|wu|wn|aw|wdrw)$
never_attempted: [DR, DRP, AU, AUD, NW, WL, Dropped, Audit, No Show]
