"""A second opinion on each face, from frozen CLIP. It knows fakes that have no blended edge."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from detector.models.networks.default.clip_picture import CLIP, ClipTokens
from detector.models.networks.vision import PatchGrid

SIZE = 160
BLOCKS, UNREAD_BLOCKS = 8, 3


class ClipFace(nn.Module):
    """Reads the class token and the mean activity of each neuron, in the middle blocks."""

    bounds: Tensor  # Many neurons are nearly always silent, so a strange face could swing the logit without these.
    repositories = (CLIP,)

    def __init__(self, members: int) -> None:
        super().__init__()
        self.clip, self.grid = ClipTokens(SIZE, BLOCKS), PatchGrid()
        width = (BLOCKS - UNREAD_BLOCKS) * 5 * self.clip.vit.embed_dim
        self.head = nn.Linear(width, members)  # One member for each fold of the sources.
        self.register_buffer("bounds", torch.tensor([[-1e4], [1e4]]).repeat(1, width))

    def features(self, crops: Tensor) -> Tensor:
        """(frames, size, size, 3) -> (frames, width): the class tokens, then the neurons."""
        resized = functional.interpolate(crops.float().permute(0, 3, 1, 2), SIZE, mode="bilinear")
        tokens, class_tokens, neurons = self.clip(resized.permute(0, 2, 3, 1), UNREAD_BLOCKS, self.grid), [], []
        for block in self.clip.vit.blocks[UNREAD_BLOCKS:]:
            tokens = tokens + block.attn(block.norm1(tokens))
            active = block.mlp.act(block.mlp.fc1(block.norm2(tokens)))
            tokens = tokens + block.mlp.fc2(active)
            class_tokens.append(functional.layer_norm(tokens[:, 0].float(), tokens.shape[-1:]))
            neurons.append((active.float().relu().mean(1) + 1e-6).sqrt())  # The root has no gradient at zero.
        return torch.cat(class_tokens + neurons, 1)

    def judge(self, features: Tensor) -> Tensor:
        """(frames, 1) logits."""
        with torch.autocast(features.device.type, enabled=False):  # Large terms cancel here.
            return self.head(features.maximum(self.bounds[0]).minimum(self.bounds[1])).mean(1, keepdim=True)
