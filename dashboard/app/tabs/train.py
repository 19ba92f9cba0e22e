"""The Train tab: start a run, watch it, and use its model."""

from typing import Any

import gradio as gr
import pandas as pd

from dashboard.app.tabs.run_form import RunForm
from dashboard.app.widgets import Updates, html, on, plot, shown_errors, small_button
from dashboard.rendering import wording
from dashboard.rendering.chart_figures import chart_figure, counts_figure
from dashboard.rendering.templating import headline_results, render
from detector.errors import UnseamError
from detector.models.registry import find_checkpoint, promote, promotions, undo_promotion, user_models
from trainer.runs.history import history_of
from trainer.runs.run import Run, State, all_runs

FIGURES = {
    "loss": ("Loss", "{:.3f}".format),
    "validation_auc": ("Validation AUC", "{:.3f}".format),
    "learning_rate": ("Learning rate", "{:.1e}".format),
    "examples_per_s": ("Examples a second", "{:.1f}".format),
    "memory_mb": ("Memory", lambda megabytes: f"{megabytes / 1000:.1f} GB"),
    "left_s": ("Left in this stage", wording.duration_text),
}
NO_RUNS = {"heading": "No runs yet", "message": "Choose a dataset and a recipe. A run goes on when the app is closed."}


class TrainTab:
    def __init__(self, tab: gr.Tab, timer: gr.Timer) -> None:
        started, self.shown = gr.State(""), gr.State({})
        with gr.Row():
            with gr.Column(scale=1, min_width=340):
                RunForm(tab, started)
            with gr.Column(scale=2, min_width=500):
                with gr.Row(elem_classes="buttons"):
                    self.run = gr.Dropdown(label="Run", container=False, filterable=False, visible=False, elem_id="run")
                    self.stop, self.resume = small_button("Stop", visible=False), small_button("Resume", visible=False)
                    self.use = small_button("Use this model", variant="primary", visible=False)
                    self.undo = small_button("Back", visible=False)
                self.status = html()
                with gr.Row(elem_classes="charts"):
                    self.curves = [plot(f"curve-{name}") for name in ("loss", "validation", "rate")]
                with gr.Row(elem_classes="charts"):
                    self.results = [plot(f"result-{name}") for name in ("roc", "precision", "confusion")]
                self.log = html()
        self.buttons = buttons = [self.stop, self.resume, self.use, self.undo]
        inputs, outputs = (
            [self.run, self.shown],
            [self.run, self.shown, self.status, self.log, *buttons, *self.curves, *self.results],
        )
        on([tab.select, timer.tick], self.refresh, inputs, outputs, "once")
        on([self.run.select], self.refresh, inputs, outputs)
        on([started.change], self.show_new, [started, self.shown], outputs)
        actions = (lambda name: Run(name).stop(), lambda name: Run(name).start(), promote, lambda _: undo_promotion())
        for button, action in zip(buttons, actions, strict=True):
            on([on([button.click], shown_errors(action), [self.run], [], "once").then], self.refresh, inputs, outputs)

    def show_new(self, name: str, shown: dict[str, Any]) -> Updates:
        updates = self.refresh(name, shown)
        return updates | {self.run: updates.get(self.run, gr.update()) | {"value": name}}

    def refresh(self, name: str | None, shown: dict[str, Any]) -> Updates:
        """Only what has changed since `shown`, so that a chart keeps its zoom."""
        states = {run.name: run.state() for run in all_runs()}
        if not states:
            return {self.status: render("empty", **NO_RUNS)}
        run = Run(name if name in states else next(iter(states)))
        runs = [(f"{name} ({state.status})", name) for name, state in states.items()]
        try:
            updates = self._news_of(run, states[run.name], shown)
        except UnseamError as error:  # The other runs can still be chosen.
            updates = {self.shown: {}, self.status: render("problem", message=str(error)), self.log: ""}
            updates |= {block: gr.update(visible=False) for block in (*self.buttons, *self.curves, *self.results)}
        updates[self.shown] |= {"runs": runs}
        if runs != shown.get("runs"):
            updates[self.run] = gr.update(choices=runs, visible=True, **({} if name in states else {"value": run.name}))
        return updates

    def _news_of(self, run: Run, state: State, shown: dict[str, Any]) -> Updates:
        from trainer.evaluation.charts import training_charts

        history, promoted = history_of(run.folder), promotions()
        is_finished, is_active = state.status == "finished", promoted[-1] == run.name
        card = find_checkpoint(run.name).card if is_finished else None
        now = {
            "status": (run.name, state, len(history), is_active),
            "curves": (run.name, history.count().sum()),
            "results": (run.name, is_finished),
            "log": run.log_tail(),
        }
        changed = {part for part in now if now[part] != shown.get(part)}
        updates: Updates = {self.shown: now}
        if "status" in changed:
            about = {"request": run.request, "figures": _figures(history, state.is_active), "updates": len(history)}
            results = headline_results(card) if card else []
            updates[self.status] = render(
                "run", name=run.name, state=state, card=card, is_active=is_active, results=results, **about
            )
            updates[self.stop], updates[self.use] = (
                gr.update(visible=state.is_active),
                gr.update(visible=is_finished and not is_active),
            )
            updates[self.resume] = gr.update(visible=not state.is_active and not is_finished)
            updates[self.undo] = gr.update(visible=is_active, value=f"Back to {promoted[-2:][0]}")
        if "curves" in changed:
            charts = training_charts({"": history})
            updates |= _plotted(self.curves, [chart_figure(chart) if chart.lines else None for chart in charts])
        if "results" in changed:
            updates |= _plotted(self.results, _result_figures(run))
        return updates | ({self.log: render("log", text=now["log"]) if now["log"] else ""} if "log" in changed else {})


def _figures(history: pd.DataFrame, is_active: bool) -> dict[str, str]:
    latest = history.ffill().iloc[-1].dropna() if len(history) else {}
    wanted = (name for name in FIGURES if name in latest and (is_active or name != "left_s"))
    return {FIGURES[name][0]: FIGURES[name][1](latest[name]) for name in wanted}


def _result_figures(run: Run) -> list[Any]:
    from trainer.evaluation.charts import confusion, precision_recall_chart, roc_chart
    from trainer.evaluation.results import by_kind
    from trainer.evaluation.scores import stored_scores

    scores = stored_scores(user_models() / run.name)
    test = scores[scores["role"] == ("test" if (scores["role"] == "test").any() else "holdout")]
    if not (kinds := by_kind(test)):
        return [None] * 3
    charts = roc_chart(kinds), precision_recall_chart(kinds)
    return [
        *(chart_figure(chart) if chart.lines else None for chart in charts),
        counts_figure("Verdicts", confusion(test)),
    ]


def _plotted(plots: list[gr.Plot], figures: list[Any]) -> Updates:
    return {
        own: gr.update(value=figure, visible=figure is not None) for own, figure in zip(plots, figures, strict=True)
    }
