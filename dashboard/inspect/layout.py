"""The components of the Inspect tab: the verdict first, and the detail below it."""

from typing import Any

import gradio as gr

from dashboard.inspect.downloads import DOWNLOADS
from dashboard.pages import render
from dashboard.panels import GROUPS, comparison, stability
from detector.explain.methods import DEFAULT_METHOD, METHOD_NAMES
from detector.storage import ASSETS

EXAMPLES = {
    "Forged video": ASSETS / "examples" / "forged-video.mp4",
    "Photo": ASSETS / "examples" / "photo.jpg",
    "Forged photo": ASSETS / "examples" / "forged-photo.jpg",
    "Synthetic speech": ASSETS / "examples" / "synthetic-speech.mp3",
}


def html(value: str = "", elem_id: str | None = None) -> gr.HTML:
    return gr.HTML(value, elem_id=elem_id, js_on_load=None)


def plot(elem_id: str) -> gr.Plot:
    return gr.Plot(show_label=False, container=False, visible=False, elem_id=elem_id)


class Layout:
    def __init__(self) -> None:
        with gr.Row():
            with gr.Column(scale=1, min_width=300):
                # The only input component that hands over the upload's bytes as they are.
                self.drop = gr.File(label="Video, image or recording", show_label=False, height=105, elem_id="drop")
                with gr.Row(elem_id="examples"):
                    self.examples = {gr.Button(name, size="sm", min_width=0): path for name, path in EXAMPLES.items()}
                self.player = html(elem_id="preview")
                self.cancel = gr.Button("Cancel", size="md", visible=False)
            with gr.Column(scale=2, min_width=420):
                self.card = html(render("welcome", heading="Has this been manipulated?"), "card")
                with gr.Row(visible=False, elem_id="downloads") as self.download_row:
                    self.downloads = {gr.Button(f"↓ {d.label}", size="sm", scale=0, min_width=0): d for d in DOWNLOADS}
                with gr.Row(elem_id="links"):
                    self.links = {download.suffix: html() for download in DOWNLOADS}
        with gr.Column(visible=False) as self.detail:
            self._moment_row()
            self._panel_tabs()

    def _moment_row(self) -> None:
        with gr.Row():
            with gr.Column(min_width=420) as self.time_column:
                html('<h3 class="section-title">Timeline</h3><p class="muted">Click to choose a moment.</p>')
                self.timeline = plot("timeline")
                self.time = gr.Slider(0, 1, step=0.01, label="Moment, in seconds", buttons=[], elem_id="moment")
            with gr.Column(min_width=420) as self.moment_column:
                html('<h3 class="section-title">Where the model looked</h3>')
                self.moment = html(elem_id="heatmap")
                with gr.Row():
                    self.subject = gr.Dropdown(label="Showing", filterable=False, elem_id="subject", min_width=140)
                    methods = [(name, method) for method, name in METHOD_NAMES.items()]
                    self.method = gr.Radio(methods, value=DEFAULT_METHOD, label="Heatmap", scale=3, elem_id="method")

    def _panel_tabs(self) -> None:
        self.tabs: dict[str, gr.Tab] = {}
        self.panel_texts: dict[str, gr.HTML] = {}
        self.panel_plots: dict[str, gr.Plot] = {}
        with gr.Tabs() as self.groups:
            for group, panels in GROUPS.items():
                with gr.Tab(group, id=group) as self.tabs[group]:
                    for panel in panels:
                        self.panel_texts[panel.key] = html()
                        self.panel_plots[panel.key] = plot(f"plot-{panel.key}")
                        if panel is stability.PANEL:
                            self.rescore = gr.Button("Score changed copies", size="md", elem_id="rescore")
                        if panel is comparison.PANEL:
                            self.original = gr.File(label="The claimed original", height=130, elem_id="original")

    def cleared(self) -> dict[gr.blocks.Block, Any]:
        """Updates that leave nothing of the last file on the page."""
        hidden = [self.detail, self.download_row, *self.panel_plots.values()]
        emptied = [self.player, self.moment, *self.links.values(), *self.panel_texts.values()]
        return {self.drop: None, **{block: gr.update(visible=False) for block in hidden}, **dict.fromkeys(emptied, "")}

    @property
    def outputs(self) -> list[gr.blocks.Block]:
        columns = [self.detail, self.time_column, self.moment_column, self.groups]
        singles = [self.drop, self.player, self.cancel, self.card, self.timeline, self.time, self.moment, self.subject]
        requests = [self.download_row, *self.links.values(), *self.downloads, self.rescore, self.original]
        return [*columns, *singles, *requests, *self.panel_texts.values(), *self.panel_plots.values()]
