"""The English words that decide whether a full stop or a line break ends a sentence."""


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


# Matched with their case: "MS." and "MR." are diagnoses.
TITLES = _words("Dr Drs Mr Mrs Ms Mx Prof St Sr Rev Mt DR MRS dr mrs")
NEVER_FINAL = _words("e.g i.e eg ie vs cf viz approx incl esp")
# These may end a sentence, but as often stand before a name: "given i.v. Lasix".
SELDOM_FINAL = _words(
    """p.o i.v i.m s.c s.l p.r u.s u.k m.d r.n ph.d d.o y.o h.o s.p al pt pts hx dx tx rx sx dept
    univ inc ltd co jr lt rt bilat staph strep sp spp"""
)
BEFORE_NUMBERS = _words(
    "no nos fig figs ref vol p pp ca ext tel jan feb mar apr jun jul aug sep sept oct nov dec"
)
# Followed by a capital, these do end a sentence.
SHORTENED = _words(
    """mg mcg g kg ml cc cm mm lb lbs oz tab tabs cap caps tsp tbsp hr hrs min mins sec wk wks mo
    mos yr yrs etc prn bid tid qid qd qhs po iv abd neg pos temp resp max wt ht appt"""
)
# After these, a single letter is a name and no initial: "vitamin D."
NAMED_BY_LETTER = _words(
    "vitamin hepatitis hep type group influenza stage grade class factor protein degrees"
)
SENTENCE_OPENERS = _words(
    """the a an this that these those there he she it they we i you his her their its our my
    patient pt no on in at after since for if when however also then today take continue start stop
    denies reports follow return please will"""
)
# A line that ends in one of these goes on in the next.
DANGLING = _words(
    """a an the of to in on at for from by with without and or but is are was were has have had
    his her their than that which who"""
)
# A hyphen after one of these belongs to the word, even at the end of a line.
HYPHENATED_STARTS = _words(
    """follow year month week day well self non x long short high low left right one two three
    first second third beta weight"""
)
# A label made only of these words names a part of a note, and says nothing about the patient.
SECTION_WORDS = _words(
    """and of & assessment plan impression subjective objective hpi history present illness chief
    complaint cc medical reasoning treatment additional testing patient education counseling
    agreements instructions recommendations summary hospital course findings discussion abstract
    background introduction methods results conclusion conclusions case presentation report
    specialist referrals comment comments note"""
)
# These say nothing either before "Denies cough.", but "Lungs: clear." needs its label.
BODY_SYSTEMS = _words(
    """and constitutional general eyes ears nose mouth throat ent hent heent cardiovascular cv
    respiratory gastrointestinal gi genitourinary gu musculoskeletal msk skin integumentary
    neurological neurologic neuro psychiatric psych endocrine hematologic examination exam"""
)
REPORTING_VERBS = _words("denies reports endorses")
CLAUSE_OPENERS = REPORTING_VERBS | _words("the there he she patient positive negative")
