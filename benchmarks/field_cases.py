"""How far reposting, filters and layouts move a verdict: `python benchmarks/field_cases.py FOLDER... [--model NAME]`.

Each folder holds files named VARIANT__SOURCE.EXTENSION. A source's name starts with `f` if it is fake and with `r` if
it is genuine, and its `clean` variant is the control.
"""

import argparse
from pathlib import Path

import pandas as pd

import detector

TOLERANCE = 0.2


def scanned(folder: Path, model: str | None) -> pd.DataFrame:
    rows = []
    for file in sorted(folder.glob("*__*")):
        (variant, source), analysis = file.stem.split("__"), detector.analyze(file, model=model)
        outcome = {"verdict": analysis.verdict, "score": analysis.score, "has_note": bool(analysis.notes)}
        rows.append({"variant": variant, "source": source, "fake": source.startswith("f")} | outcome)
    return pd.DataFrame(rows).astype({"score": float})


def summary(table: pd.DataFrame) -> pd.DataFrame:
    clean = table[table["variant"] == "clean"].set_index("source")["score"]
    is_steady = (table["score"] - table["source"].map(clean)).abs() <= TOLERANCE
    accused, fake = table["verdict"] == "likely_fake", table["fake"]
    counts = {
        "Fakes": fake,
        "Caught": fake & accused,
        "Cleared": fake & (table["verdict"] == "little_evidence"),
        "Genuine": ~fake,
        "Accused": ~fake & accused,
        f"Moved over {TOLERANCE} without a note": ~is_steady & ~table["has_note"],
    }
    return pd.DataFrame(counts).groupby(table["variant"]).sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        print(f"\n{folder.name}\n{summary(scanned(folder, arguments.model)).to_string()}", flush=True)


if __name__ == "__main__":
    main()
