"""An inspection on one browser's screen."""

import shutil
import uuid
from pathlib import Path
from urllib.parse import quote

from gradio.utils import get_upload_folder

from dashboard.inspection import Inspection
from dashboard.panels import KEY_EVIDENCE
from detector.explain.methods import Method
from detector.explain.moment import Moment, explain_moment
from detector.jobs.job import Job


class Session(Inspection):
    def __init__(self, path: Path, model: str) -> None:
        super().__init__(path, model)
        self.folder = Path(get_upload_folder()) / uuid.uuid4().hex  # Gradio serves this to whoever knows its name.
        self.open_group = KEY_EVIDENCE
        self.panel_requests: dict[str, object] = {}  # Only the latest request for a panel may fill it.
        self.moment: Job[Moment] | None = None

    def explain(self, time_s: float, track: int | None, method: Method) -> Job[Moment]:
        """Replaces the moment chosen before."""
        if self.moment:
            self.moment.discard()
        arguments = {"analysis": self.analysis, "model": self.model, "time_s": time_s, "track": track, "method": method}
        self.moment = self.start(explain_moment, True, **arguments)
        return self.moment

    def close(self) -> None:
        super().close()
        shutil.rmtree(self.folder, ignore_errors=True)


def address_of(file: Path) -> str:
    return f"gradio_api/file={quote(str(file))}"
