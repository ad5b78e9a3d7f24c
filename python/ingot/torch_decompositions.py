"""Spells out the fused ops that torch.nn's transformer layers use for inference.

PyTorch's exporter has no translation of them. Ingot fuses the pieces again.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_KEY_PADDING_MASK = 1


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    weight: Tensor,
    bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    average_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor | None]:
    q, k, v = (
        functional.linear(x, w, b).unflatten(2, (heads, width // heads)).transpose(1, 2)
        for x, w, b in zip((query, key, value), qkv_weight.chunk(3), qkv_bias.chunk(3), strict=True)
    )
    scores = q @ k.transpose(2, 3) / math.sqrt(width // heads)
    if mask is not None:
        if mask_type == _KEY_PADDING_MASK:
            mask = mask[:, None, None, :]
        # The fused ops hide every position whose mask is not zero, whatever its type.
        scores = scores.masked_fill(mask.to(torch.bool), -math.inf)
    shares = scores.softmax(-1)
    output = functional.linear((shares @ v).transpose(1, 2).flatten(2), weight, bias)
    if not need_weights:
        return output, None
    return output, shares.mean(1) if average_weights else shares


def _encoder_layer(
    x: Tensor,
    width: int,
    heads: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    weight: Tensor,
    bias: Tensor,
    use_gelu: bool,
    norm_first: bool,
    epsilon: float,
    scale_1: Tensor,
    shift_1: Tensor,
    scale_2: Tensor,
    shift_2: Tensor,
    up_weight: Tensor,
    up_bias: Tensor,
    down_weight: Tensor,
    down_bias: Tensor,
    mask: Tensor | None = None,
    mask_type: int | None = None,
) -> Tensor:
    def attend(x: Tensor) -> Tensor:
        weights = qkv_weight, qkv_bias, weight, bias
        return _attention(x, x, x, width, heads, *weights, mask, False, False, mask_type)[0]

    def feed(x: Tensor) -> Tensor:
        activate = functional.gelu if use_gelu else functional.relu
        hidden = activate(functional.linear(x, up_weight, up_bias))
        return functional.linear(hidden, down_weight, down_bias)

    for block, scale, shift in (attend, scale_1, shift_1), (feed, scale_2, shift_2):
        if norm_first:
            x = x + block(functional.layer_norm(x, [width], scale, shift, epsilon))
        else:
            x = functional.layer_norm(x + block(x), [width], scale, shift, epsilon)
    return x


DECOMPOSITIONS: dict[Any, Any] = {
    torch.ops.aten._native_multi_head_attention.default: _attention,
    torch.ops.aten._transformer_encoder_layer_fwd.default: _encoder_layer,
}
