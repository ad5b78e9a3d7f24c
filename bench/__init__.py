"""Compares Ingot with ONNX Runtime and OpenVINO. `scripts/bench` runs it."""

import os
import sys

# Both peers report their use over the network by default. OpenVINO does without
# its telemetry package if importing that fails, which a None here brings about.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]


class Failure(Exception):
    """A model could not be exported, compiled or run, or gave a wrong answer."""
