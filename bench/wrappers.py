"""Gives Hugging Face's models the flat arguments and results that an ONNX file has."""

from typing import Any

import torch
import transformers


class Positional(torch.nn.Module):  # type: ignore[misc]
    """A module whose `forward` takes `*inputs`."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network


class Plain(Positional):
    """An image classifier or a text encoder."""

    def forward(self, *inputs: Any) -> Any:
        return self.network(*inputs).to_tuple()


class Uncached(Positional):
    """A language model: tokens and their mask in, logits out."""

    def forward(self, *inputs: Any) -> Any:
        words, mask = inputs
        return self.network(words, attention_mask=mask, use_cache=False).logits


class Cached(Positional):
    """A language model that also takes and returns each layer's keys and values."""

    def forward(self, *inputs: Any) -> Any:
        words, mask, *past = inputs
        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        logits = self.network(words, attention_mask=mask, cache=cache).logits
        return logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))


class Detector(Positional):
    """An image in, each query's class scores and box out."""

    def forward(self, *inputs: Any) -> Any:
        found = self.network(*inputs)
        return found.logits, found.pred_boxes


class Listener(Positional):
    """The encoder of a speech recogniser."""

    def forward(self, *inputs: Any) -> Any:
        return self.network.get_encoder()(*inputs).last_hidden_state


class Transcriber(Positional):
    """Its decoder: tokens and the encoder's result in, logits out."""

    def forward(self, *inputs: Any) -> Any:
        words, sound = inputs
        # Without a mask it looks for packed sequences, which cannot be exported.
        decoded = self.network.get_decoder()(
            words, torch.ones_like(words), encoder_hidden_states=sound, use_cache=False
        )
        return self.network.get_output_embeddings()(decoded.last_hidden_state)
