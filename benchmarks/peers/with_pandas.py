"""Reads a workbook with pandas and scores it row by row, as VLMEvalKit does without a judge."""

import json
import sys

import pandas as pd


def extract_letter(prediction, options):
    words = prediction.translate(str.maketrans(dict.fromkeys(".()[],:;!*#{}", " "))).split()
    letters = [letter for letter in options if letter in words]
    if len(letters) != 1:
        letters = [letter for letter, text in options.items() if text.lower() in prediction.lower()]
    return letters[0] if len(letters) == 1 else None


data = pd.read_excel(sys.argv[1])
hits = []
for position in range(len(data)):
    row = data.iloc[position]
    options = {letter: str(row[letter]) for letter in "ABCD" if not pd.isna(row[letter])}
    hits.append(extract_letter(str(row["prediction"]), options) == row["answer"])
print(json.dumps({"choice/accuracy": sum(hits) / len(hits)}))
