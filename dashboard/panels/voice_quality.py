"""The acoustics of the voice."""

from dashboard.panels.panel import Panel, View
from dashboard.rendering.figures import VOICE_COLOUR, blank_figure, line
from detector.analysis import Analysis
from detector.measures import needs
from detector.measures.voice_quality import VoiceQuality, measure_voice_quality


def show(voice: VoiceQuality, analysis: Analysis, track: int | None) -> View:
    figure = blank_figure(220, cols=2, column_widths=[0.65, 0.35], horizontal_spacing=0.08)
    figure.add_trace(line(voice.pitch, VOICE_COLOUR), 1, 1).add_trace(line(voice.spectrum, VOICE_COLOUR), 1, 2)
    figure.update_xaxes(title="Seconds", col=1).update_yaxes(title="Pitch, Hz", col=1)
    figure.update_xaxes(title="kHz", col=2).update_yaxes(title="Level, dB", col=2)
    facts = {
        "Pitch": f"{voice.pitch_hz:.0f} Hz, ranging over {voice.pitch_spread_semitones:.1f} semitones",
        "Jitter": f"{voice.jitter_percent:.2f}% (the change in length from one vocal cycle to the next)",
        "Shimmer": f"{voice.shimmer_percent:.1f}% (the same, in loudness)",
        "Harmonics-to-noise ratio": f"{voice.harmonics_to_noise_db:.1f} dB",
        "Formants": ", ".join(f"{hertz:.0f} Hz" for hertz in voice.formants_hz) or "not found",
        "Bandwidth": f"up to {(voice.bandwidth_hz or 0) / 1000:.1f} kHz",
    }
    return View(f"Measured over {voice.measured_s:.0f} s of speech, all speakers together.", figure=figure, facts=facts)


PANEL = Panel(
    key="voice",
    title="Voice",
    how_to_read="Compare these with a known recording of the same speaker: no value marks a fake by itself. A spectrum "
    "that ends sharply at 8, 11 or 12 kHz shows a lower sample rate upstream, as in many voice generators and calls.",
    obstacle=needs.speech,
    measure=measure_voice_quality,
    show=show,
)
