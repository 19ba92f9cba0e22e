import json
import shutil

import numpy as np
from made_media import speech, write_sound


def test_planted_faults_of_a_dataset_are_found(unseam, tmp_path):
    rng, rows = np.random.default_rng(0), ["path,label,group,split"]
    for index in range(80):
        fake, clip = (
            index % 2,
            rng.uniform(0.2, 1) * np.roll(speech(), -int(rng.integers(9999)))[: rng.integers(8000, 16_000)],
        )
        write_sound(tmp_path / f"{index}.wav", np.concatenate([np.zeros(4000 * fake), clip])[: len(clip)])
        rows.append(f"{index}.wav,{fake},speaker{index},train")
    shutil.copy(tmp_path / "0.wav", tmp_path / "copy.wav")
    (tmp_path / "broken.wav").write_text("not sound")
    faults = ["copy.wav,1,speaker0,test", "broken.wav,0,other,test", "absent.wav,0,other,test"]
    (tmp_path / "manifest.csv").write_text("\n".join([*rows, *faults]))

    found = json.loads(unseam("audit", "--data", tmp_path, "--json").stdout)
    aucs = {shortcut["trait"]: shortcut["auc"] for shortcut in found["shortcuts"]}
    assert aucs.pop("leading silence") > 0.9 and max(aucs.values()) < 0.75
    assert [(b["role"], b["genuine"], b["fake"]) for b in found["balance"] if b["role"] == "test"] == [("test", 1, 1)]
    assert [(len(d["paths"]), d["across_splits"], d["labels_differ"]) for d in found["duplicates"]] == [(2, True, True)]
    assert found["groups_across_splits"] == ["speaker0"]
    assert sorted(found["skipped"]) == [str(tmp_path / name) for name in ("absent.wav", "broken.wav")]
