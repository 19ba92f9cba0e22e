"""Frozen speech features: the early blocks of wav2vec 2.0 and of Whisper, side by side at 50 frames a second.

Later blocks hear the words and lose the acoustic detail that gives synthesis away.
"""

from typing import Any

import huggingface_hub.utils
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Wav2Vec2Model, WhisperModel
from transformers.audio_utils import mel_filter_bank
from transformers.utils import logging

from detector.downloads import hub_file, hub_weights
from detector.errors import ModelError
from detector.media.sound import SAMPLE_RATE

WAV2VEC = "facebook/wav2vec2-base-960h"
WHISPER = "openai/whisper-base"
BLOCKS = 3
FFT_SIZE, HOP = 400, 160  # Whisper's own front end.


def pretrained_speech(model: Any, repository: str, **options: Any) -> Any:
    logging.set_verbosity_error()  # It would list every tensor of the later blocks as unexpected.
    logging.disable_progress_bar()
    huggingface_hub.utils.enable_progress_bars()  # The line above also hides those of downloads.
    hub_file(repository, "config.json")
    loaded, report = model.from_pretrained(hub_weights(repository).parent, output_loading_info=True, **options)
    if report["missing_keys"]:
        raise ModelError(f"The downloaded {repository} is incomplete: delete it from the Hugging Face cache.")
    return loaded


def at_one_level(samples: Tensor) -> Tensor:
    return (samples - samples.mean(1, keepdim=True)) / (samples.std(1, keepdim=True) + 1e-7)


def as_convolution(windowing: Tensor, size: int) -> Tensor:
    """Kernels for the real, then the imaginary parts of a transform: OpenVINO's own takes longer than the network."""
    return torch.view_as_real(torch.fft.rfft(windowing, size)).permute(2, 1, 0).reshape(-1, 1, len(windowing))


class SpeechFeatures(nn.Module):
    mel_filters: Tensor
    waves: Tensor
    repositories = (WAV2VEC, WHISPER)

    def __init__(self) -> None:
        """The features are the activations of the neurons inside each block."""
        super().__init__()
        self.wav2vec = pretrained_speech(Wav2Vec2Model, WAV2VEC, num_hidden_layers=BLOCKS, mask_time_prob=0.0)
        self.whisper = pretrained_speech(WhisperModel, WHISPER, encoder_layers=BLOCKS, decoder_layers=0).encoder
        wav2vec, whisper = self.wav2vec.config, self.whisper.config
        self.width = BLOCKS * (wav2vec.intermediate_size + whisper.encoder_ffn_dim)
        filters = mel_filter_bank(FFT_SIZE // 2 + 1, 80, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney")
        self.register_buffer("mel_filters", torch.tensor(filters.T, dtype=torch.float32), persistent=False)
        self.register_buffer("waves", as_convolution(torch.hann_window(FFT_SIZE).diag(), FFT_SIZE), persistent=False)
        self.requires_grad_(False).eval()

    def forward(self, samples: Tensor) -> Tensor:
        """(batch, samples) at any level -> (batch, frames, width)."""
        return self.encode(*self.prepare(samples))

    def prepare(self, samples: Tensor) -> tuple[Tensor, Tensor]:
        """The samples at one level, and Whisper's spectrogram of them."""
        with torch.autocast(samples.device.type, enabled=False):
            samples = at_one_level(samples)
            padded = functional.pad(0.1 * samples[:, None], (FFT_SIZE // 2,) * 2, "reflect")
            real, imaginary = functional.conv1d(padded, self.waves, stride=HOP).square().chunk(2, 1)
            mel = (self.mel_filters @ (real + imaginary)).clamp(min=1e-10).log10()
            return samples, (torch.maximum(mel, mel.amax((1, 2), keepdim=True) - 8) + 4) / 4

    def encode(self, samples: Tensor, mel: Tensor) -> Tensor:
        layers = self._wav2vec_layers(samples)
        frames = layers[0].shape[1]  # Whisper pads its edges, and has one more.
        layers += [layer[:, :frames] for layer in self._whisper_layers(mel)]
        return torch.cat([layer.float() for layer in layers], -1)

    def _wav2vec_layers(self, samples: Tensor) -> list[Tensor]:
        encoder = self.wav2vec.encoder
        hidden, _ = self.wav2vec.feature_projection(self.wav2vec.feature_extractor(samples).transpose(1, 2))
        hidden = encoder.layer_norm(hidden + encoder.pos_conv_embed(hidden))
        layers = []
        for block in encoder.layers:
            hidden, inner = block.layer_norm(hidden + block.attention(hidden)[0]), block.feed_forward
            neurons = functional.gelu(inner.intermediate_dense(hidden))
            hidden = block.final_layer_norm(hidden + inner.output_dense(neurons))
            layers.append(neurons)
        return layers

    def _whisper_layers(self, mel: Tensor) -> list[Tensor]:
        # Called block by block, since the encoder's own forward insists on 30 seconds.
        stem = functional.gelu(self.whisper.conv2(functional.gelu(self.whisper.conv1(mel)))).transpose(1, 2)
        hidden = stem + self.whisper.embed_positions.weight[: stem.shape[1]]
        layers = []
        for block in self.whisper.layers:
            hidden = hidden + block.self_attn(block.self_attn_layer_norm(hidden))[0]
            neurons = functional.gelu(block.fc1(block.final_layer_norm(hidden)))
            hidden = hidden + block.fc2(neurons)
            layers.append(neurons)
        return layers
