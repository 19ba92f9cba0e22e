"""The form in which a reviewer decides."""

import re
from typing import Any, get_args

import gradio as gr
from pydantic import ValidationError

from dashboard.app.widgets import Updates, html
from dashboard.rendering import wording
from detector.cases.records import Case, CaseError, Decision, Manipulation
from detector.cases.reviews import streams_of

TIME = r"(?:(\d+):)?(\d+(?:\.\d+)?)"
KEYS = '<p class="muted">Keys: <kbd>1</kbd> <kbd>2</kbd> <kbd>3</kbd> picture, <kbd>Q</kbd> <kbd>W</kbd> <kbd>E</kbd> \
sound, <kbd>Enter</kbd> save, <kbd>N</kbd> next, <kbd>P</kbd> previous, <kbd>Space</kbd> play.</p>'


class DecisionForm:
    def __init__(self) -> None:
        findings = [(label, finding) for finding, label in wording.FINDINGS.items()]
        # Sent with the decision, so that it goes to the case on screen even if the next one is on its way.
        self.case_id = gr.Number(0, precision=0, visible=False)
        self.picture = gr.Radio(findings, label="Picture", elem_id="picture")
        self.sound = gr.Radio(findings, label="Sound", elem_id="sound")
        with gr.Row():
            kinds = [(name or "Not stated", name) for name in get_args(Manipulation)]
            self.manipulation = gr.Dropdown(kinds, value="", label="Manipulation", filterable=False, min_width=120)
            self.ranges = gr.Textbox(label="When", placeholder="1.5-3, 1:10-1:12", min_width=120, max_lines=1)
        self.note = gr.Textbox(label="Note", lines=2, max_length=10_000)
        self.second = gr.Checkbox(label="Ask for a second opinion")
        with gr.Row():
            self.save = gr.Button("Save and next", variant="primary", size="md", scale=2, min_width=0, elem_id="save")
            self.previous = gr.Button("Previous", size="md", min_width=0, elem_id="previous")
            self.next = gr.Button("Next", size="md", min_width=0, elem_id="next")
        html(KEYS)
        self.fields = [self.case_id, self.picture, self.sound, self.manipulation, self.ranges, self.note, self.second]

    def blank(self, case: Case) -> Updates:
        streams = streams_of(case)
        return {
            self.case_id: case.id,
            self.picture: gr.update(value=None, visible="picture" in streams),
            self.sound: gr.update(value=None, visible="sound" in streams),
            self.manipulation: "",
            self.ranges: gr.update(value="", visible=case.analysis.kind != "image"),
            self.note: "",
            self.second: False,
        }

    def decision(self, values: dict[Any, Any], **known: Any) -> Decision:
        try:
            return Decision(
                picture=values[self.picture],
                sound=values[self.sound],
                ranges_s=parse_ranges(values[self.ranges] or ""),
                manipulation=values[self.manipulation] or "",
                note=values[self.note] or "",
                wants_second_opinion=values[self.second],
                **known,
            )
        except ValidationError as error:
            raise CaseError(f"Not saved: {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from error


def parse_ranges(text: str) -> list[tuple[float, float]]:
    ranges = []
    for part in filter(str.strip, re.split("[,;]", text)):
        if not (match := re.fullmatch(rf"\s*{TIME}\s*(?:-|–|to)\s*{TIME}\s*s?\s*", part)):
            raise CaseError(f"Not saved: {part.strip()!r} is no time range. Write them as 1.5-3, 1:10-1:12.")
        start_minutes, start_s, end_minutes, end_s = map(float, match.groups("0"))
        ranges.append((60 * start_minutes + start_s, 60 * end_minutes + end_s))
    return ranges
