"""An inspection on one browser's screen."""

import shutil
import uuid
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dashboard.panels import KEY_EVIDENCE
from dashboard.panels.inspection import Inspection
from dashboard.server.erasing import close_when_erased
from dashboard.server.uploads import upload_folder
from dashboard.server.workers import explaining_worker, measuring_worker
from detector.explain.methods import Method
from detector.explain.moment import Moment, explain_moment
from detector.jobs.job import Job
from detector.media.preview import thumbnail, write_preview


class Session(Inspection):
    def __init__(self, path: Path, model: str, name: str, sha256: str, *, blind: bool = False) -> None:
        super().__init__(path, model, name)
        self.sha256 = sha256
        self.blind = blind  # Nothing that shows the model's scores may appear.
        self.folder = upload_folder() / f"{sha256}-{uuid.uuid4().hex}"
        self.preview_file = self.folder / "preview.mp4"
        self.open_group = KEY_EVIDENCE
        self.panel_requests: dict[str, object] = {}  # Only the latest request for a panel may fill it.
        self.moment: Job[Moment] | None = None
        self._moment_request: dict[str, Any] = {}
        self._preview: Job[Any] | None = None
        close_when_erased(self)

    @property
    def request(self) -> dict[str, Any]:
        """The arguments that name its file to a job that makes a case of it."""
        return {"path": self.path, "sha256": self.sha256, "name": self.name}

    def preview(self) -> Job[Any]:
        """Gives a picture's data URI, or writes `preview_file`."""
        if self._preview is None and self.analysis and self.analysis.kind == "image":
            self._preview = self.start(thumbnail, measuring_worker, path=self.path)
        self._preview = self._preview or self.start(
            write_preview, measuring_worker, path=self.path, target=self.preview_file
        )
        return self._preview

    def shows_heatmaps(self) -> bool:
        return bool(self.analysis and self.analysis.kind != "audio" and not self.blind and self.checkpoint())

    def explain(self, time_s: float, track: int | None, method: Method) -> Job[Moment]:
        """Replaces the moment chosen before."""
        request = {"time_s": time_s, "track": track, "method": method}
        if self.moment is None or request != self._moment_request or self.moment.cancelled:
            if self.moment:
                self.moment.discard()
            self.moment = self.start(
                explain_moment, explaining_worker, analysis=self.analysis, model=self.model, **request
            )
            self._moment_request = request
        return self.moment

    def close(self) -> None:
        super().close()
        shutil.rmtree(self.folder, ignore_errors=True)


def address_of(file: Path) -> str:
    return f"gradio_api/file={quote(str(file))}"
