"""Spectrograms and cepstral coefficients of speech, at any level."""

import librosa
import numpy as np
import torch
from scipy import fft
from torch import Tensor, nn

from detector.media.sound import SAMPLE_RATE

FFT_SIZE = 400
FLOOR = 1e-4  # About 65 dB under the speech.
COEFFICIENT_SCALE = 0.2  # Brings them near one.


class Cepstra(nn.Module):
    filters: Tensor
    cosines: Tensor
    window: Tensor

    def __init__(self, coefficients: int, bands: int, hop: int, *, linear: bool = False) -> None:
        super().__init__()
        self.hop = hop
        if linear:
            distances = np.linspace(0, bands + 1, FFT_SIZE // 2 + 1) - np.arange(1, bands + 1)[:, None]
            filters = np.maximum(0, 1 - np.abs(distances))
        else:
            filters = librosa.filters.mel(sr=SAMPLE_RATE, n_fft=FFT_SIZE, n_mels=bands, norm=None)
        constants = {
            "filters": filters.T,
            "cosines": COEFFICIENT_SCALE * fft.dct(np.eye(bands), norm="ortho")[:, :coefficients],
            "window": np.hanning(FFT_SIZE),
        }
        for name, values in constants.items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32), persistent=False)

    def log_bands(self, samples: Tensor) -> Tensor:
        """(samples,) -> (frames, bands)."""
        with torch.autocast(samples.device.type, enabled=False):
            samples = (samples - samples.mean()) / (samples.std() + 1e-7)
            spectrum = torch.stft(samples, FFT_SIZE, self.hop, window=self.window, return_complex=True)
            return (spectrum.abs().square().T @ self.filters + FLOOR).log()

    def forward(self, samples: Tensor) -> Tensor:
        """(samples,) -> (frames, coefficients)."""
        return self.log_bands(samples) @ self.cosines
