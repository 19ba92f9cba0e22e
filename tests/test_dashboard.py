import numpy as np
import pytest
import streamlit
from made_cases import decision, make_case
from sklearn import metrics
from streamlit.testing.v1 import AppTest

from dashboard.cli.dashboard import SCRIPT
from dashboard.metrics.shared import estimate_text
from dashboard.rendering.templating import headline_results
from dashboard.server.access import set_account
from detector.cases.reviews import add_review
from detector.models.registry import find_checkpoint
from trainer.evaluation.metrics import Bootstrap
from trainer.publishing.ensemble import save_ensemble

pytestmark = pytest.mark.usefixtures("own_home")


def page(name):
    shown = AppTest.from_string(f"from dashboard.metrics import {name}\n{name}.show()", default_timeout=180).run()
    assert not shown.exception
    return shown


def test_the_first_start_shows_the_shipped_models():
    shown = page("models")
    table = shown.dataframe[0].value.set_index("Model")
    assert {"default", "multimodal", "temporal-cnn", "frame-mlp"} <= set(table.index)
    videos = next(r for r in headline_results(find_checkpoint("default").card) if r.kind == "video")
    assert table.loc["default", "AUC"] == estimate_text("AUC", videos.auc) and len(shown.get("plotly_chart")) == 4
    assert "lfcc-bilstm" in shown.radio("kind").set_value("Recordings").run().dataframe[0].value["Model"].tolist()


def test_fewer_flags_are_true_where_fakes_are_rarer():
    shown = page("thresholds")
    shares = [
        int(shown.number_input[0].set_value(percent).run().metric[1].value.split("%")[0]) for percent in (50.0, 0.2)
    ]
    assert shares[0] > 50 > 20 > shares[1]


@pytest.mark.parametrize("model", ["default", "pair"])
def test_every_page_gives_the_rates_of_the_card(model):
    if model == "pair":
        save_ensemble("pair", ["lfcc-bilstm", "default"])
    stated = next(r for r in headline_results(find_checkpoint(model).card) if r.kind == "audio")
    expected = [estimate_text("", rate) for rate in (stated.caught, stated.false_alarms)]
    shown = page("thresholds").radio("kind").set_value("Recordings").run().selectbox[0].set_value(model).run()
    assert [metric.value for metric in shown.metric[2:4]] == expected
    row = page("models").radio("kind").set_value("Recordings").run().dataframe[0].value.set_index("Model").loc[model]
    assert [row["Recall"], row["False positive rate"]] == expected


def test_an_operating_point_is_saved_as_a_model_with_the_rates_that_were_shown():
    shown = page("thresholds").select_slider[0].set_value("10%").run()
    shown.text_input[0].set_value("bold")
    shown.button[0].click().run()
    stated = next(r for r in headline_results(find_checkpoint("bold").card) if r.kind == "video")
    assert [m.value for m in shown.metric[2:4]] == [estimate_text("", r) for r in (stated.caught, stated.false_alarms)]


def test_results_can_be_sliced_by_a_manifest_s_column():
    shown = page("slices").radio("kind").set_value("Recordings").run()
    slices = shown.selectbox[1].set_value("language").run().dataframe[0].value
    recordings = next(r for r in headline_results(find_checkpoint("default").card) if r.kind == "audio")
    assert "en" in slices["Slice"].tolist() and slices["Genuine"].sum() == recordings.genuine


def test_operations_count_cases_and_agreement(tmp_path):
    assert "no cases" in page("operations").info[0].value
    for number, (verdict, second) in enumerate([("likely_fake", "manipulated")] * 3 + [("inconclusive", "genuine")]):
        case = make_case(tmp_path, str(number), verdict)
        add_review(case, decision("Ana", "manipulated"))
        add_review(case, decision("Ben", second))
    shown = page("operations")
    assert [metric.value for metric in shown.metric[:4]] == ["4", "0", "0", "1"]
    shown = page("agreement")
    assert "100% of 3 files" in shown.caption[0].value and "88% of 8 pictures" in shown.caption[1].value


def test_beyond_loopback_it_shows_nothing_without_signing_in(monkeypatch):
    monkeypatch.setattr(streamlit, "get_option", lambda name: "0.0.0.0")
    shown = AppTest.from_file(SCRIPT, default_timeout=60).run()
    assert "accounts add" in shown.error[0].value and not shown.dataframe
    set_account("Ana", "long enough")
    shown.run()
    for password, has_data in (("wrong one", False), ("long enough", True)):
        shown.text_input[0].set_value("Ana")
        shown.text_input[1].set_value(password)
        assert bool(shown.button[0].click().run().dataframe) == has_data


def test_the_bootstrap_agrees_with_scikit_learn():
    rng = np.random.default_rng(1)
    labels, groups = rng.random(120) < 0.4, rng.integers(30, size=120)
    scores, resampled = (labels + rng.normal(size=120)).round(1), Bootstrap(labels, groups)
    found = resampled.ranking(scores) | resampled.decisions(scores > 0.5)
    for name, metric, outputs in (("AUC", metrics.roc_auc_score, scores), ("F1", metrics.f1_score, scores > 0.5)):
        values = [
            metric(labels, outputs, sample_weight=weights) for weights in np.concatenate([*resampled.resamples()])
        ]
        expected = metric(labels, outputs), *np.percentile(values, [2.5, 97.5])
        assert found[name].value == pytest.approx(expected[0], abs=1e-3)
        assert -1e-3 < expected[1] - found[name].low < 0.03 and -1e-3 < found[name].high - expected[2] < 0.03
