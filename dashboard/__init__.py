"""All that people touch: the app, its figures and the command line."""

import os

# Gradio reads these when imported. Its reload watcher would rescan .venv twenty times a second, using a whole core.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
os.environ["GRADIO_WATCH_DIRS"] = ""
