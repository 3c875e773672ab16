"""The input of the job that imports a multiple-choice workbook, of the size of SEED-Bench."""

import random

from openpyxl import Workbook

ROW_COUNT = 14_000
WORKBOOK = "model/model_Choice.xlsx"
COMMAND = f"import {WORKBOOK} --extractor vlmevalkit"
PEER = f"with_pandas.py {WORKBOOK}"
_ANSWER_STYLES = ("{letter}", "{letter}.", "{letter}. {text}", "The answer is ({letter}).", "It shows {text}.")


def write_workbook(directory, row_count=ROW_COUNT):
    generator = random.Random(0)
    words = ["".join(generator.choices("abcdefghijklmnoprstuw", k=generator.randint(3, 9))) for _ in range(5000)]

    def make_phrase(word_count):
        return " ".join(generator.choices(words, k=word_count))

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.append(["index", "question", *"ABCD", "answer", "category", "prediction"])
    for index in range(row_count):
        options = {letter: make_phrase(3) for letter in "ABCD"}
        reference = generator.choice("ABCD")
        letter = reference if generator.random() < 0.6 else generator.choice("ABCD")
        prediction = generator.choice(_ANSWER_STYLES).format(letter=letter, text=options[letter])
        sheet.append([index, f"{make_phrase(10)}?", *options.values(), reference, words[index % 9], prediction])
    (directory / WORKBOOK).parent.mkdir()
    workbook.save(directory / WORKBOOK)
