"""Head pose over time."""

from dashboard.panels.panel import Panel, View, per_person
from dashboard.rendering import wording
from dashboard.rendering.figures import lines_figure
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.head_pose import HeadPose, measure_head_pose


def show(pose: HeadPose, analysis: Analysis) -> View:
    traces = {"Turn (yaw)": pose.yaw, "Nod (pitch)": pose.pitch, "Lean (roll)": pose.roll}
    finding = f"{wording.person(pose.track)}: the fastest movement is {pose.fastest_turn_deg_s:.0f}° a second."
    return View(finding, figure=lines_figure(analysis.duration_s, "Degrees", traces))


PANEL = Panel(
    key="head_pose",
    title="Head pose",
    how_to_read="A head moves smoothly, so look at any sudden step that is not a cut. Face swaps often fail in turns "
    "past about 45°, and an animated portrait may hardly turn at all.",
    obstacle=needs.face_video,
    measure=measure_head_pose,
    show=per_person(show),
)
