# How catalogs word their relations. Each list holds regular expressions, of which any one may match.
# Letter case is ignored, and ^ is the start of a sentence. Repeats are bounded, so that no text is slow.

# The words that open a statement.
same_as:
  - '(?<!\d \()\bsame (?:course )?as\b'
  - '\b(?:cross|co)[- ]?list(?:ed|ings?|s)?(?:\(s\))?(?: courses?)?(?: as\b| with\b| under\b| ?:|\b)'
  - '\b(?:also|jointly) (?:listed|offered|taught) (?:as|under|with)\b'
  - '\b(?:(?:offered|listed):? jointly|identical) (?:as|with|to)\b(?![^;]{0,40}except)'
no_credit:
  - '\b(?:anti-?req(?:uisite)?|exclusion|preclusion|credit (?:restriction|exclusion))(?:s|\(s\))? ?:'
  - '\b(?:equivalen(?:t|cy|cies)(?: course)?|prohibition|incompatible)(?:s|\(s\))? ?:'
  - '^(?:this course is )?equivalent to\b'
  - '\b(?:mutually exclusive|incompatible) with\b|\b(?:precludes|duplicates?) (?:\w+ )?credit\b'
  - '\bcredit (?:is not|not|will not|cannot|can not|may not) (?:also )?(?:be )?(?:given|granted|offered|allowed|awarded|earned|received|obtained) (?=for|in|if|after|to (?:a )?student)'
  - '\b(?:no|reduced) (?:\w+ )?credit (?:(?:is|will be|may be) )?(?:\w+ed |given )?(?=for|if|after|to (?:a )?student)'
  - '\b(?:can)?not (?:\w+ )?(?:receive|earn|get|obtain|have|be given|be granted) (?:\w+ )?credit\b'
  - '\b(?:can)?not (?:be taken |be counted |be combined |open |available )?for (?:\w+ )?credit (?=if|after|with|in addition|(?:by|to|for) (?:\w+ )?(?:student|those|anyone))'
  - '\b(?:not (?:open|available) to|closed to) (?:\w+ )?(?:students?|those|anyone) (?:with|having|who ha(?:ve|s)(?! not))\b'
  - '\b(?:not for|units? of credit \w+ (?:to|for)) students (?:with credit|who have (?:taken|completed))\b'
  - '\b(?:can)?not be taken (?:after|if|by students (?:with|who have(?! not)))\b'
  # These follow their courses, so they open at the start of the clause.
  - '(?:^|(?<=; ))(?=[^;]{0,300}credit)(?=[^;]{0,200}\b(?:only (?:\w+ ){0,5}one (?:of|course)|(?:more than|at most) one of|not both|one of [^;]{0,100}only))'
  - '(?:^|(?<=; ))(?=students (?:with|who (?!have not))[^;]{0,200}(?:not (?:\w+ )?(?:take|enrol|register|receive|earn|get)|no credit))'
  - '(?:^|(?<=; ))(?=[^;]{0,200}(?:not (?:take|count) both|not both be (?:taken|counted)|are mutually exclusive))'
  - '\bcredit for (?=[^;]{0,100}(?:will|is) not (?:be )?(?:allowed|given|granted))'
prerequisite:
  - '\bpre-? ?req(?:uisite)?(?:s|\(s\))?(?: courses?(?:\(s\))?)?\.? ?:'
  - '\bpre-?(?:req(?:uisite)?(?:s|\(s\))?)?(?: or | and/or | and | ?/ ?)co-?req(?:uisite)?(?:s|\(s\))? ?:'
  - '\bco-?(?:req(?:uisite)?s?)?(?: or | ?/ ?)pre-?req(?:uisite)?s? ?:'
  - '^(?:the )?pre-?req(?:uisite)?(?:s|\(s\))?(?: for this course)?(?: is| are|\.)? (?!(?:\w+ )?(?:for|to)\b)'
  - '^(?:students )?must have (?:successfully )?(?:completed|passed|taken)\b'
  - '^(?:(?:enforced )?requisites?|pre|preq|pr|p):'
  - '^(?:this course )?requires (?:(?:successful |prior )?completion of )?(?=(?-i:[A-Z]{2}))'
# Labels that end the statement before them.
other_label:
  - '\b(?:co-?req(?:uisite)?|note|restriction)(?:s|\(s\))? ?:'
  - '\b(?:recommended|suggested|advisory)(?: [\w()-]{1,20}){0,2} ?:'
# In a credit restriction: every course named excludes every other.
each_other: ['\b(?:only (?:\w+ ){0,5}|more than |at most )one\b']

# Inside a prerequisite.
not_required:
  - 'recommend|encourag|helpful|useful|desirable|suggested|preferred|advis(?:ed|able)'
  - '\bnot\b|\bexcluding\b|\bexcept\b|\bother than\b'
  - 'concurrent|\bco-?req|\bco-?enrol|simultaneous|at the same time|taken (?:together )?with'
waivable:
  - '\b(?:credit|completion|prior|previous|before)(?: \w+){0,2},? or,? (?:concurrent|simultaneous|co-?enrol)'
  - '(?<=\bor )(?:\w+ ){0,2}(?:concurrent|simultaneous|co-?enrol|co-?req)'
  - '\bconcurrent(?:ly)?(?: \w+){0,2},? or\b(?! (?:consent|permission|equivalent))'
  - '\b(?:may|can) (?:\w+ ){1,3}(?:concurrent|simultaneous|at the same time|co-?req)'
  - '\bconcurren\w+ (?:\w+ ){0,2}(?:allowed|permitted|acceptable|sufficient|ok)\b'
  - '\bpre-?(?:req\w*(?:\(s\))?)?(?: or | and/or | and | ?/ ?)co-?req|\bco-?(?:req\w*)?(?: or | ?/ ?)pre-?req'
  - '\bunless\b|\bif\b|\bwaive|\bsuch as\b|\be\.g\.|\bfor (?:[\w-]+ ){0,5}(?:non-?)?(?:students|majors)\b'
and_words: ['\band\b|&|\bplus\b|\bas well as\b|\bwith(?= concurrent)']
or_words: ['\band/or\b|\bor\b']
clause_end: ['(?<=\brequired)(?:,| and\b)']
one_of: ['\b(?:one|two|three|any)(?: (?:more|additional))?(?: courses?)? (?:of|from)\b|\beither\b']
# Alternatives that nearly every course allows, and that would otherwise waive everything.
discretion:
  - '(?:(?:an?|the|its|their) )?equivalent(?!s? (?:\w+ )?(?:placement|score|test|exam))'
  - '(?:(?:by|with|the|written) ){0,3}(?:(?:instructor|department)\S{0,2} )?(?:consent|permission|approval)'
# Words that look like logic or like a course, and are neither.
filler:
  - '(?:(?<![\w-])[A-D][+-]?|\d{2}%|\d\.\d\d?|(?<=\bof )\d{1,3})["”)]? or (?:better|higher|above|greater|more)\b|\bor better\b'
  - '\b(?:freshman|sophomore|junior),? (?:or )?(?=sophomore|junior|senior)'
  - '\bnot? (?:less|lower) than\b|\bnot open to (?:freshm[ae]n|first-year)|(?<=\bone) or more\b'
  - '\([a-d1-4]\)'
# Anywhere in a course's text, another way in, which makes all its prerequisites waivable.
way_round:
  - '\b(?:may|can) (?:be (?:waived|substituted)|substitute|(?:take|use) [^.]{0,40}instead)\b'
  - '\bin lieu of\b|\b(?:is|are) also accept'
# In a column of prerequisites, a later sentence counts if it opens with a course or with these words.
more_required: ['(?:and|also|both|either|one of|(?:successful )?completion|credit|concurrent|(?:an? )?(?:minimum |passing )?grade|must have)\b']

# What may stand before a number that borrows its subject, as in "MATH 1 or 2".
before_number:
  - '(?:^|[,;:(\[/&+–-]|\b(?:and|or|both|either|through|courses?|after|completed|taken))'
  - '\b(?:one of|completion of|credit (?:for|in)|(?:better|higher|enrollment|registration) in)'
# What follows a number that counts something.
quantity:
  - '\.\d| ?%|\+? (?:or (?:more|fewer)|of the)\b'
  - '(?:-?,?(?: or | and | to |[ /-])\d00){0,2}[ -]level\b'
  - '(?:-\d+)?[ -](?:hours?|credits|credit hours?|units?|years?|semesters?)\b'
  - '(?<!\d{3}) (?:(?!and |or |for |in )[a-z-]{1,20} ){0,2}(?:courses?|credits?|hours|units|years)\b'
