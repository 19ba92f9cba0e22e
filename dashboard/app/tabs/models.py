"""The Models tab: choose the active model, learn from reviews, and combine models."""

from collections.abc import Iterator

import gradio as gr

from dashboard.app.research import follow
from dashboard.app.widgets import Updates, html, on, shown_errors, small_button
from dashboard.rendering import wording
from dashboard.rendering.templating import headline_results, render
from dashboard.server.catalogue import catalogue
from detector.models.card import ENSEMBLE
from detector.models.registry import find_checkpoint, promote, promotions, undo_promotion

LEARNING = "Recalibrates the active model on two thirds of the settled reviews, and compares the two on the rest."
COMBINING = "Averages the models' scores, calibrated on files that none of them was trained on."


class ModelsTab:
    def __init__(self, tab: gr.Tab) -> None:
        with gr.Row(elem_classes="buttons"):
            self.active = html(elem_id="active")
            self.undo = small_button("Undo", visible=False)
            self.chosen = gr.Dropdown(label="Model to use", container=False, filterable=False, scale=0, min_width=240)
            use = small_button("Make it active")
        with gr.Row():
            with gr.Column(scale=3):
                html(render("section", title="Learn from reviews", text=LEARNING))
                with gr.Row(elem_classes="buttons"):
                    learn = small_button("Learn from reviews", variant="primary")
                    self.promote = small_button("Promote the challenger", visible=False)
                self.comparison, self.challenger = html(elem_id="comparison"), gr.State("")
                learning = html(elem_id="learning")
            with gr.Column(scale=2):
                html(render("section", title="Save an ensemble", text=COMBINING))
                self.members = gr.CheckboxGroup(label="Members", container=False)
                with gr.Row(elem_classes="buttons"):
                    name = gr.Textbox(label="Ensemble's name", placeholder="Its name", container=False, max_lines=1)
                    combine = small_button("Save ensemble")
                combining = html(elem_id="combining")
        html(
            render("section", title="How often they are wrong", text="On files kept from training, with 95% intervals.")
        )
        self.table = html()
        outputs = [
            self.active,
            self.undo,
            self.chosen,
            self.promote,
            self.comparison,
            self.challenger,
            self.members,
            self.table,
        ]
        actions = [
            on([use.click], shown_errors(promote), [self.chosen], [], "once"),
            on([self.promote.click], shown_errors(promote), [self.challenger], [], "once"),
            on([self.undo.click], shown_errors(undo_promotion), [], [], "once"),
            on([learn.click], self.learn, [], [learning], "once"),
            on([combine.click], self.combine, [name, self.members], [combining], "once"),
        ]
        for trigger in (tab.select, *(action.then for action in actions)):
            on([trigger], self.refresh, [], outputs)

    @shown_errors
    def refresh(self) -> Updates:
        from trainer.publishing.challenger import latest_comparison

        (checkpoints, problems), (*earlier, active) = catalogue(), promotions()
        comparison = latest_comparison()
        results = render("results", results={c.name: headline_results(c.card) for c in checkpoints})
        return {
            self.active: render(
                "section",
                title=f"Active model: {active}",
                text="The app, the API and scans use it unless told otherwise.",
            ),
            self.undo: gr.update(visible=bool(earlier), value=f"Back to {earlier[-1]}" if earlier else ""),
            self.chosen: gr.update(choices=[checkpoint.name for checkpoint in checkpoints], value=active),
            self.comparison: render("challenger", comparison=comparison) if comparison else "",
            self.challenger: comparison.challenger if comparison else "",
            self.promote: gr.update(visible=bool(comparison and comparison.challenger != active)),
            self.members: gr.update(choices=[c.name for c in checkpoints if c.card.architecture != ENSEMBLE]),
            self.table: "".join(render("problem", message=problem) for problem in problems) + results,
        }

    def learn(self) -> Iterator[str]:
        from trainer.publishing.challenger import learn_from_reviews

        yield from follow(learn_from_reviews, lambda _: "")

    def combine(self, name: str, members: list[str]) -> Iterator[str]:
        from trainer.publishing.ensemble import save_ensemble

        def saved(folder: str) -> str:
            return render("notice", message=f"Saved. {wording.calibration_text(find_checkpoint(folder).card)}")

        yield from follow(save_ensemble, saved, name=name.strip(), models=members)
