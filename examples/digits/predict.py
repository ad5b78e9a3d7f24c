"""Draws each image, and what the compiled digits model reads in it."""

import argparse

import numpy as np

import ingot

# For pixels from 0 to 16.
SHADES = " ..::--==++**##@@"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="example:\n  python examples/digits/predict.py digits.so examples/digits/7.npy",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("library", help="what `ingot compile` made of digits.onnx")
    parser.add_argument("images", nargs="+", help=".npy files of 1x1x8x8 float32")
    args = parser.parse_args()

    model = ingot.load(args.library)
    for path in args.images:
        image = np.load(path)
        (probabilities,) = model.run({"image": image})
        for row in image[0, 0].clip(0, 16):
            print("   ", "".join(SHADES[int(pixel)] * 2 for pixel in row))
        print(f"{path} is a {probabilities.argmax()} ({probabilities.max():.1%})\n")


if __name__ == "__main__":
    main()
