"""The cues of a stretch of speech."""

import numpy as np

from detector.arrays import Floats
from detector.measures.voice_quality import voice_quality_of
from detector.media.sound import SAMPLE_RATE

# The usual value of each, and its usual spread.
STRESS = {
    "pitch_hz": (160, 50),
    "pitch_spread_semitones": (7, 4),
    "jitter_percent": (2, 1),
    "shimmer_percent": (8, 3),
    "harmonics_to_noise_db": (12, 4),
}
FORMANTS_HZ, FORMANT_SPREAD_HZ = np.array([500, 1500, 2600]), 200


def voice_cues(sound: Floats) -> dict[str, Floats]:
    quality = voice_quality_of(sound, [(0, len(sound) / SAMPLE_RATE)])
    if quality.reason:
        return {}
    cues = {
        "voice_stress": np.array(
            [[(getattr(quality, name) - usual) / spread for name, (usual, spread) in STRESS.items()]]
        )
    }
    if quality.formants_hz:
        cues["formants"] = (quality.formants_hz - FORMANTS_HZ)[None] / FORMANT_SPREAD_HZ
    return cues
