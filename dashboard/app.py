"""Build and launch the Gradio app."""

import functools
import os
import tempfile
from typing import Any

import gradio as gr

from dashboard.inspect.layout import html
from dashboard.inspect.tab import InspectTab
from dashboard.pages import STATIC, render
from dashboard.workers import warming_up
from detector.errors import UnseamError
from detector.media.limits import MAX_BYTES
from detector.storage import ASSETS

LOGO = ASSETS / "logo.svg"
HOUR_S = 3600


@functools.cache
def _upload_folder() -> tempfile.TemporaryDirectory[str]:
    """Only this user can read it, and it goes when the app stops. Gradio's own is shared, and outlives the app."""
    return tempfile.TemporaryDirectory(prefix="unseam-", ignore_cleanup_errors=True)


def build() -> gr.Blocks:
    """Starts no process and loads no model."""
    os.environ["GRADIO_TEMP_DIR"] = _upload_folder().name
    with gr.Blocks(title="Unseam", fill_width=True, delete_cache=(HOUR_S, 24 * HOUR_S)) as app:
        html(render("header", logo=LOGO.read_text(encoding="utf-8")))
        InspectTab(app)
    return app


def launch(app: gr.Blocks, **options: Any) -> None:
    """Serve on loopback until interrupted, loading the model meanwhile."""
    try:
        warming_up()
    except UnseamError as error:
        raise SystemExit(str(error)) from error
    fonts: Any = {"font": ["system-ui", "sans-serif"], "font_mono": ["ui-monospace", "monospace"]}
    theme = gr.themes.Base(primary_hue="blue", neutral_hue="slate", **fonts).set(
        body_background_fill="#f6f7f9", body_background_fill_dark="#0e131b", block_background_fill_dark="#171e29"
    )
    app.launch(
        server_name="127.0.0.1",
        share=False,
        theme=theme,
        css_paths=[STATIC / "style.css", STATIC / "app.css"],
        head=f"<script>{(STATIC / 'moment.js').read_text(encoding='utf-8')}</script>",
        favicon_path=LOGO,
        max_file_size=MAX_BYTES,
        footer_links=["settings"],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        **options,
    )
