"""`unseam evaluate`."""

import json
from argparse import Namespace

from detector.models.model import load_model
from trainer.data.readers import read_dataset
from trainer.evaluation import evaluate
from trainer.model_card import results_tables


def run(arguments: Namespace) -> int:
    model = load_model(arguments.model)
    results = evaluate(read_dataset(arguments.data), model)
    if arguments.json:
        print(json.dumps({"model": model.checkpoint.stamp.model_dump(), "results": [r.model_dump() for r in results]}))
    else:
        print(results_tables(results))
    return 0
