"""Batches of windows whose inputs differ in length or are missing, and the networks that read them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from detector.models.networks.base import Network


class Ragged(NamedTuple):
    """One input of a batch. What lies past a row's length is padding, which nothing may read."""

    values: Tensor  # (windows, steps, ...)
    lengths: Tensor  # (windows,). Zero where a window lacks this input.

    @classmethod
    def of(cls, rows: Sequence[Tensor | None]) -> "Ragged":
        empty = next(row for row in rows if row is not None)[:0]
        filled = [empty if row is None else row for row in rows]
        return cls(pad_sequence(filled, batch_first=True), torch.tensor([len(r) for r in filled], device=empty.device))

    @property
    def present(self) -> Tensor:
        return self.lengths > 0

    @property
    def mask(self) -> Tensor:
        return torch.arange(self.values.shape[1], device=self.lengths.device) < self.lengths[:, None]

    def rows(self, chosen: Tensor) -> "Ragged":
        return Ragged(self.values[chosen], self.lengths[chosen])

    def each_row(self, function: Callable[[Tensor], Tensor]) -> "Ragged":
        rows = zip(self.values, self.lengths.tolist(), strict=True)
        return Ragged.of([function(row[:length]) if length else None for row, length in rows])

    def each_step(self, function: Callable[[Tensor], Tensor]) -> "Ragged":
        return self._replace(values=spread(function(self.values[self.mask]), self.mask))

    def mean(self) -> Tensor:
        """(windows, width)."""
        return (self.values * self.mask[..., None]).sum(1) / self.lengths.clamp(min=1)[:, None]

    def pooled(self) -> "Ragged":
        return single(self.mean(), self.present)


def single(vectors: Tensor, present: Tensor) -> Ragged:
    """(windows, width) as one step."""
    return Ragged(vectors[:, None], present.long())


def spread(values: Tensor, chosen: Tensor) -> Tensor:
    """Put results that were computed for the chosen places back among the others."""
    return values.new_zeros(*chosen.shape, *values.shape[1:]).index_put((chosen,), values)


Windows = dict[str, Ragged]
"""By input: `faces` from the face encoder, `sound`, and any cues. One that no window has is left out."""


class Judged(NamedTuple):
    logits: Tensor  # (windows,)
    attention: Tensor | None = None  # (windows, frames), over the sound.


class WindowNetwork(Network):
    """Has one `forward` for any mixture of inputs. Each signal is that with the other inputs missing."""

    def forward(self, windows: Windows) -> Judged:
        raise NotImplementedError

    def window(self, **inputs: Tensor) -> tuple[Tensor, ...]:
        judged = self({name: Ragged.of(list(values)) for name, values in inputs.items()})
        return tuple(output for output in judged if output is not None)

    def face_temporal(self, faces: Tensor, **cues: Tensor) -> Tensor:
        return self.window(faces=faces, **cues)[0]

    def voice(self, sound: Tensor, **cues: Tensor) -> tuple[Tensor, ...]:
        return self.window(sound=sound, **cues)
