"""The contractions that VQA accuracy repairs.

The set is the one that the published evaluators repair, since any other would move scores.
It lacks the forms of "I" and those that spell a word without the apostrophe (its, well, shed).
"""

_STEMS_BY_ENDING = {
    "n't": "ai are ca could did does do had has have is might must need ought sha should was were wo would",
    "n't've": "could had might should would",
    "'ve": "could might must not should they we what where who would you",
    "'d": "he how it somebody someone something there they where who you",
    "'d've": "he it she somebody someone something there they we who y'all you",
    "'ll": "how it somebody someone something they what who why y'all you",
    "'re": "there they what why you",
    "'s": "he how somebody someone that there what when where who why",
}
_CONTRACTIONS = [
    *(stem + ending for ending, stems in _STEMS_BY_ENDING.items() for stem in stems.split()),
    *("ma'am", "o'clock", "y'all", "'twas", "'ow's'at"),
]

# Each spelling that lacks one apostrophe, and the contraction that it stands for.
REPAIRS = {
    word[:index] + word[index + 1 :]: word
    for word in _CONTRACTIONS
    for index, character in enumerate(word)
    if character == "'"
}
