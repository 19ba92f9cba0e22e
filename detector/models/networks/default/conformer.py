"""Frozen speech features: the neurons of the early blocks of w2v-BERT 2.0, at 50 frames a second.

The first two blocks hear the microphone more than the voice, and those after the fifth hear the words.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import Wav2Vec2BertModel
from transformers.audio_utils import mel_filter_bank

from detector.media.sound import SAMPLE_RATE
from detector.models.networks.default.speech import as_convolution, at_one_level, pretrained_speech

W2V_BERT = "facebook/w2v-bert-2.0"
BLOCKS = 5
LAYERS_READ = 5  # The last ones. Each block has two layers of neurons.
# Its own front end, which is Kaldi's: samples in 16 bits, here at a tenth of full scale.
FRAME, HOP, FFT_SIZE, EMPHASIS, LEVEL = 400, 160, 512, 0.97, 3000


class ConformerFeatures(nn.Module):
    mel_filters: Tensor
    waves: Tensor
    repositories = (W2V_BERT,)

    def __init__(self) -> None:
        super().__init__()
        self.bert = pretrained_speech(Wav2Vec2BertModel, W2V_BERT, num_hidden_layers=BLOCKS, mask_time_prob=0.0)
        self.width = LAYERS_READ * self.bert.config.intermediate_size
        filters = mel_filter_bank(FFT_SIZE // 2 + 1, 80, 20, SAMPLE_RATE / 2, SAMPLE_RATE, None, "kaldi", True)
        self.register_buffer("mel_filters", torch.tensor(filters.T, dtype=torch.float32), persistent=False)
        centred = torch.eye(FRAME) - 1 / FRAME
        emphasised = centred - EMPHASIS * torch.cat([centred[:, :1], centred[:, :-1]], 1)
        windowed = emphasised * torch.hann_window(FRAME, periodic=False) ** 0.85
        self.register_buffer("waves", as_convolution(windowed, FFT_SIZE), persistent=False)
        self.requires_grad_(False).eval()

    def forward(self, samples: Tensor) -> Tensor:
        """(batch, samples) at any level -> (batch, frames, width)."""
        return self.encode(self.prepare(samples))

    def prepare(self, samples: Tensor) -> Tensor:
        """Its spectrogram, standardised in each band, with the frames in pairs."""
        with torch.autocast(samples.device.type, enabled=False):
            waves = functional.conv1d(LEVEL * at_one_level(samples)[:, None], self.waves, stride=HOP)
            real, imaginary = waves.square().chunk(2, 1)
            mel = (self.mel_filters @ (real + imaginary)).clamp(min=1).log()
            mel = (mel - mel.mean(2, keepdim=True)) / (mel.var(2, keepdim=True) + 1e-7).sqrt()
            return torch.cat([mel[..., :-1:2], mel[..., 1::2]], 1).transpose(1, 2)

    def encode(self, mel: Tensor) -> Tensor:
        hidden, layers = self.bert.feature_projection(mel)[0], []
        for block in self.bert.encoder.layers:
            layers.append(functional.silu(block.ffn1.intermediate_dense(block.ffn1_layer_norm(hidden))))
            hidden = hidden + 0.5 * block.ffn1.output_dense(layers[-1])
            hidden = hidden + block.self_attn(block.self_attn_layer_norm(hidden))[0]
            hidden = hidden + block.conv_module(hidden)
            layers.append(functional.silu(block.ffn2.intermediate_dense(block.ffn2_layer_norm(hidden))))
            hidden = block.final_layer_norm(hidden + 0.5 * block.ffn2.output_dense(layers[-1]))
        return torch.cat([layer.float() for layer in layers[-LAYERS_READ:]], -1)
