"""Embeds sentences with a published MiniLM, and says how close each is to the first.

The model is compiled once, into a library that takes any number of sentences of any length.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import ingot

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
# The model has no position embeddings for more.
MOST_TOKENS = 512


def load_model(library: Path) -> ingot.Model:
    if library.exists():
        return ingot.load(library)
    print(f"compiling {library}", file=sys.stderr)
    model = ingot.compile(hf_hub_download(REPOSITORY, "onnx/model.onnx"), name="minilm")
    library.parent.mkdir(parents=True, exist_ok=True)
    model.save(library)
    return model


def load_tokenizer() -> Any:
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.enable_truncation(MOST_TOKENS)
    tokenizer.enable_padding()  # To the longest sentence of a batch.
    return tokenizer


def embed(model: ingot.Model, tokenizer: Any, sentences: list[str]) -> NDArray[Any]:
    """Returns a unit vector for each sentence: the direction of its tokens' mean."""
    encodings = tokenizer.encode_batch(sentences)
    mask = np.array([e.attention_mask for e in encodings])
    (tokens,) = model.run(
        {
            "input_ids": np.array([e.ids for e in encodings]),
            "attention_mask": mask,
            "token_type_ids": np.array([e.type_ids for e in encodings]),
        }
    )
    sums = (tokens * mask[:, :, None]).sum(axis=1)
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="example:\n  scripts/torch-python examples/embed_sentences.py "
        "'A cat naps.' 'The kitten is asleep.'",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sentences", nargs="+", metavar="SENTENCE")
    parser.add_argument(
        "--library",
        type=Path,
        default=Path(__file__).resolve().parents[1] / "build" / "minilm.so",
        help="where the compiled model is kept (default: build/minilm.so)",
    )
    args = parser.parse_args()

    try:
        vectors = embed(load_model(args.library), load_tokenizer(), args.sentences)
    except (OSError, ingot.Error) as error:
        sys.exit(f"error: {error}")
    for similarity, sentence in zip(vectors @ vectors[0], args.sentences, strict=True):
        print(f"{similarity:6.3f}  {sentence}")


if __name__ == "__main__":
    main()
