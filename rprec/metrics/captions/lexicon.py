"""The words that the PTB tokenizer treats specially, as found by running it on word lists."""


def _split_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Their period ends the token even before one more letter: "etc.a" is "etc." and "a".
CLOSING_ABBREVIATIONS = _split_words(
    """
    jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thurs fri
    ala ariz calif colo conn ct dak fla ga ind kan kans ky md mich minn mo mont neb nev okla penn tenn
    va vt wis wisc wyo
    assn bancorp bhd co corp cos inc intl ltd plc ppte ppty pte ptes pty ptys sys univ
    al bldg blvd bros ed.d esq est etc ext jr ph.d rd rt seq sq sr tel
    """
)
# The same, but only with a capital, as most are also ordinary words.
CAPITALISED_ABBREVIATIONS = _split_words("ark az del ill la mass miss ore pa tex wash")
# These usually stand before a name.
OPENING_ABBREVIATIONS = _split_words(
    """
    adj adm adv asst atty attys brig capt cmdr col comdr cpl det dr drs ens gen gov govs hon insp lieut lt
    maj messrs mlle mme mr mrs ms msgr pfc pres prof profs pvt rep reps rev sen sens sfc sgt spc supt supts
    alex assoc ave cf cie dept elec ft invt jos mfg mt mtg natl ph st ste treas vs wm
    """
)
# Abbreviations only before a number: "No. 5".
NUMBERING_ABBREVIATIONS = _split_words("art ca fig figs no nos op pp prop")
# Before one of these with a capital, the period of "plan B." ends a sentence.
SENTENCE_OPENERS = _split_words(
    """
    a about according additionally after an as at but earlier he her here however if in it last many more
    mr. ms. now once one other our she since so some such that the their then there these they this we what
    when while yet you
    """
)
# Each is split after its third letter.
FUSED_WORDS = _split_words("cannot gimme gonna gotta lemme wanna")
FILE_EXTENSIONS = _split_words(
    """
    bat bmp c cgi class cpp dll doc docx exe gif gz h htm html jar java jpeg jpg mov mp3 pdf php pl png ppt
    ps py sql tar txt wav x xml zip
    """
)
