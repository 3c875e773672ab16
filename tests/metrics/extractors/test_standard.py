"""The default extractor, on model-written answers in the styles of chat and reasoning models."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rprec.metrics.extractors import CHOICE_EXTRACTORS, YES_NO_EXTRACTORS

extract_choice, extract_yes_no = CHOICE_EXTRACTORS["standard"], YES_NO_EXTRACTORS["standard"]

ANIMALS = ["a red fox", "a gray wolf", "an arctic fox", "a coyote"]
REVIEW = "A. a red fox: too pale.\nB. a gray wolf: it fits.\nC. an arctic fox: too small.\nD. a coyote: too lean.\n\n"
REASONING = "Okay, let me look. The ears suggest A at first. Maybe the answer is C? Option D is tempting too. "

# Each of these chooses B.
STATEMENTS = [
    *["B", "b", " B.\n", "(B)", "[B]", "B)", "b)", "**B**", "**B.**", "_B_", "`B`", '"B"', "'B'", "$B$", "Ｂ", "B</s>"],
    *[
        "B. a gray wolf",
        "(B) a gray wolf",
        "B: a gray wolf",
        "B - a gray wolf",
        "Option B",
        "option (b)",
        "B<|im_end|>",
    ],
    "Answer: B",
    "ANSWER: b",
    "Answer:B",
    "Answer - B",
    "**Answer:** B",
    "**Answer**: (B) a gray wolf",
    "*Answer*: B.",
    "### Final Answer\n\n**B**",
    "## Answer:\n> B. a gray wolf",
    "✅ **Correct answer: B. a gray wolf**",
    "### ✅ Final Answer: **B**",
    "**Final Answer**\n\\[\n\\boxed{B}\n\\]",
    "Final answer: ✅ B",
    "The final answer is $\\boxed{\\text{B}}$.",
    "\\boxed{\\textbf{(B) } \\text{a gray wolf}}",
    "$$\\boxed{\\mathrm{B}}$$",
    "\\boxed{\\text{gray wolf}}",
    "<answer>B</answer>",
    "<answer> The animal is a gray wolf. </answer>",
    "<answer>\n\\boxed{B}\n</answer>",
    "<CONCLUSION> B </CONCLUSION>",
    "<|begin_of_box|>B<|end_of_box|>",
    '{"reason": "Option A is too small.", "answer": "B"}',
    '```json\n{"final_answer": "B"}\n```',
    "{'choice': 'B'}",
    "The answer is B",
    "the answer is b.",
    "The answer is: B",
    "The answer is option B.",
    "The answer is a gray wolf.",
    "The answer is (B), not (A).",
    "The answer is not A but B.",
    "The answer is B because A is too small.",
    "The answer is B, A is too small.",
    "The answer is clearly B.",
    "The answer is most likely **B**.",
    "The answer is, therefore, B.",
    "The answer to this question is B.",
    "The answer should be B.",
    "So the correct choice is:\n\n**B. a gray wolf**",
    "The correct option is B (a gray wolf).",
    "The most appropriate option is B.",
    "The best match among the options is B.",
    "The option that best describes the animal is B.",
    "Therefore, option B is correct.",
    "Hence B is the right answer.",
    "Thus, (B) is the most likely option.",
    "Option B, a gray wolf, is the best choice.",
    "So B best describes the animal.",
    "This corresponds to option B.",
    "I choose B.",
    "I'll go with B.",
    "I would say B.",
    "My choice is B.",
    "So it's B.",
    "Therefore, the animal is a gray wolf.",
    "Thus, the animal in the image is **B. a gray wolf**.",
    "Conclusion: B",
    "The animal shown is a gray wolf.",
    "答案：B",
    "所以正确答案是B。",
    "故选B",
]


@pytest.mark.parametrize("statement", STATEMENTS)
def test_statement_is_extracted_alone_and_after_reasoning(statement):
    prefixes = ["", f"<think>{REASONING}The answer is A.</think>\n", f"{REASONING}\n</think>\n\n", REVIEW]
    prefixes.append(f"{REASONING}Wait, the legs are long.\n\n")
    assert [extract_choice(prefix + statement, ANIMALS) for prefix in prefixes] == ["B"] * len(prefixes)


@pytest.mark.parametrize(
    "text",
    [
        "a gray wolf",
        "Gray wolf.",
        "A gray wolf is standing in the snow.",
        "I think it is a gray wolf.",
        "I think B.",
        "La réponse est B.",
        "The answer is B. Wait, a coyote would be leaner.",
        "The answer is B.\n\nOption A would be correct only if the coat were red.",
        "It is closest to a gray wolf, although none of the options fits exactly.",
        "It is B",
        "It is a gray wolf, not a coyote.",
        "It is not a coyote. It is a gray wolf.",
        "It is a gray wolf, as a coyote would be leaner.",
        "The animal is a gray wolf. A coyote has longer ears, and a red fox has a bushy tail.",
        "B\n\nExplanation: A is too small, and option C lives further north.",
        "B. a gray wolf\n\nWhy the others fail:\nA. too small\nC. too white\nD. too lean",
        "The answer is B.\n\n- Option A is incorrect.\n- Option C is incorrect.\n- Option D is not the answer.",
        "Answer: B\n\nIf the answer is A, the coat would be red.",
        "The answer is B. A common wrong answer is D.",
        "The answer is B. I am confident.",
        "The answer is A. Wait, the coat is gray. The answer is B.",
        "Initially I thought the answer was A. Final answer: B",
        "The answer is A... actually, no, it's B.",
        "A is wrong. C is wrong. D is wrong.",
        "A is too small, and so is C. That leaves B.",
        "Option A: incorrect.\nOption B: correct.\nOption C: incorrect.\nOption D: incorrect.",
        "A. a red fox ❌\nB. a gray wolf ✅\nC. an arctic fox ❌\nD. a coyote ❌",
        "I can't be certain from this image, but the best answer is B.",
        "I am not sure, but it looks like a gray wolf.",
        "I should put the result in \\boxed{}. So \\boxed{B}",
        "<think>Reply as <answer>A</answer>.</think><answer>B</answer>",
        "<think>The coat is gray. <answer>B</answer>",
        "<REASONING>Not A.</REASONING>\n<CONCLUSION>It is a gray wolf.</CONCLUSION>",
        "◁think▷The answer is A.◁/think▷B",
        "<|channel|>analysis<|message|>The answer is A?<|end|><|channel|>final<|message|>B",
        "B\n<reasoning>A is too small.</reasoning>",
    ],
)
def test_prose_is_extracted(text):
    assert extract_choice(text, ANIMALS) == "B"


@pytest.mark.parametrize(
    "text",
    [
        *["", " ", "E", "Answer: E", "A or B", "A, B", "AB", "A/B", "(A) and (C)", "Answer: (A)(D)"],
        "The answer is A or B.",
        "The answer is either (A) or (B).",
        "It could be A or B.",
        "Both A and B are correct.",
        "The answer is A. The answer is B.",
        "<answer>A</answer><answer>B</answer>",
        "The answer is not B.",
        "B is wrong.",
        "It is a red fox or a coyote.",
        "A bird sits on a branch.",
        "The answer is a bird.",
        "I'm sorry, I can't help with that.",
        "I cannot determine whether it is a coyote.",
        "Option A looks close. However, none of the options is correct.",
        "<think>The answer is B, or perhaps",
        "A. a red fox\nB. a gray wolf\nC. an arctic fox\nD. a coyote",
        "Is it a coyote?",
    ],
)
def test_conflicts_and_refusals_give_none(text):
    assert extract_choice(text, ANIMALS) is None


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("I am unable to see the image.", list("qrstuvwxyz"), None),
        ("Answer: I", list("qrstuvwxyz"), "I"),
        ("The answer is I think C.", list("qrstuvwxyz"), "C"),
        ("The answer is A because it is red.", ANIMALS, "A"),
        ("The answer is Solution A.", ["Solution B", "Solution A"], "B"),
        ("Sample A is the best choice.", ["sample B", "sample A"], "B"),
        ("Answer: A", ["B", "A"], "A"),
        ("B cells", ["B cells", "T cells"], "A"),
        ("Answer: E. coli", ["E. coli", "yeast", "mold", "algae", "moss"], "A"),
        ("A and B", ["x", "y", "A and B"], "C"),
        ("It is dark red.", ["red", "dark red"], "B"),
        ("The slope is -5.", ["5", "-5", "0.5"], "B"),
        ("12", ["1", "2", "12", "120"], "C"),
        ("Step 1: add 2 and 10.\nStep 2: check.\nSo the total is 12.", ["1", "2", "12", "10"], "C"),
        ("\\boxed{\\frac{1}{2}}", ["1", "2", "1/2"], "C"),
        ("The answer is $1,200.", ["$200", "$1200"], "B"),
        ("So $x = \\boxed{15.0}$.", ["12 cm", "15 cm"], "B"),
        ("The answer is 7.", ["1", "2"], None),
        ("It cannot be determined.", ["3", "Cannot be determined"], "B"),
        ("None of the above.", ["3", "none of the above"], "B"),
        ("Yes, it is.", ["no", "yes"], "B"),
        ("Therefore, wax is not a mineral.", ["yes", "no"], "B"),
        ("The appeal is pathos.", ["logos (reason)", "pathos (emotion)"], "B"),
        ("The city is St. Louis.", ["Omaha", "St. Louis"], "B"),
        ("Aa", ["AA", "Aa", "aa"], "B"),
        ("图中是一只猫。", ["狗", "猫"], "B"),
        (
            "The picture shows a riverbed that is dry and cracked.",
            ["The river bank is very steep.", "The riverbed is dry and cracked."],
            "B",
        ),
        ("The answer is (C).", ["", "", "", ""], "C"),
    ],
)
def test_letters_and_option_texts_are_told_apart(text, options, expected):
    assert extract_choice(text, options) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[(text, "yes") for text in ["Yes", "YES.", "**Yes**", "y", "True", "yes there is", "是的，有一只狗。"]],
        *[(text, "no") for text in ["No", "no!", "No, it is a cat.", "No there isn't", "Nope", "\\boxed{\\text{No}}"]],
        ("Yes, there is a dog and no cat.", "yes"),
        ("Yes. No other animal is visible.", "yes"),
        ("<think>No, wait. Yes? No.</think>Yes", "yes"),
        ("I see no cat, but there is a puppy.\n\n**Answer:** Yes", "yes"),
        ("Yes, at first sight. But it is a wolf, so the answer is no.", "no"),
        ("The question asks for yes or no. The animal barks. So, yes.", "yes"),
        ("The animal has a mane.\n\nNo.", "no"),
        ("Based on the image, yes, a dog is there.", "yes"),
        ("Answer yes or no: no", "no"),
        ("There is a dog in the image.", "yes"),
        ("There is no dog in the image.", "no"),
        ("I don't see any dogs.", "no"),
        ("The image does not contain a dog.", "no"),
        *[(text, None) for text in ["", "Yes and no.", "yes/no", "Yes. No.", "Not sure.", "No idea.", "Nobody knows."]],
        ("There is a cat in the image.", None),
        ("There might be a dog.", None),
        ("I cannot tell whether there is a dog.", None),
        ("Yesterday it snowed.", None),
        ("<think>Yes, I think", None),
    ],
)
def test_yes_no(text, expected):
    assert extract_yes_no(text, "Is there a dog in the image? Please answer yes or no.") == expected


FRAGMENTS = [*STATEMENTS, *"AI\n .,(){}*_İſ", "<think>", "</think>", "\\boxed{", " not ", "yes", "no", "yeſ"]


@settings(max_examples=300)
@given(
    text=st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=8).map("".join), count=st.integers(0, 4)
)
def test_every_extractor_returns_an_option_or_none(text, count):
    assert {extract(text, ANIMALS[:count]) for extract in CHOICE_EXTRACTORS.values()} <= {None, *"ABCD"[:count]}
    assert {extract(text, "") for extract in YES_NO_EXTRACTORS.values()} <= {None, "yes", "no"}


@pytest.mark.parametrize(
    "unit", ["<think>", "\\boxed{", "answer is ", "A, ", " ", "\n", "_", "1", "(A) not ", "since x"]
)
def test_degenerate_repetition_finishes(unit):
    """Models repeat themselves up to the token limit. A quadratic rule would not finish on this length."""
    text = unit * (100_000 // len(unit)) + "</think>" * (unit == "<think>")
    assert extract_choice(f"{text}\n\nFinal answer: B", ANIMALS) == "B"
    assert extract_choice(text, ANIMALS) in (None, "A")
    assert extract_yes_no(text, "Is there a dog?") is None
