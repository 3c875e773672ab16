"""The official VQA evaluator, as the salesforce-lavis package ships it."""

import json
import runpy
import sys
from contextlib import redirect_stdout
from importlib import metadata

tools = metadata.distribution("salesforce-lavis").locate_file("lavis/common/vqa_tools")
with redirect_stdout(sys.stderr):
    truth = runpy.run_path(str(tools / "vqa.py"))["VQA"]("annotations.json", "questions.json")
    evaluator = runpy.run_path(str(tools / "vqa_eval.py"))["VQAEval"](
        truth, truth.loadRes("results.json", "questions.json"), n=10
    )
    evaluator.evaluate()
print(json.dumps({"vqa/VQA": evaluator.accuracy["overall"] / 100}))
