"""The parts of bench/ that need neither PyTorch nor OpenVINO, on a small model."""

from xml.etree import ElementTree

import numpy as np
import onnx
import pytest

from bench import Failure, accuracy, chart, dynamic, matmul, speed, tutorial
from bench.compiler import compile_model
from bench.data import relative_error
from bench.models import Model
from bench.timing import Plan
from dynamic import DynamicGraph
from harness import Graph

ONE_SHORT_TURN = Plan(threads=[1], turns=1, seconds=0.01)


def save_model(path, seed):
    g = Graph(seed)
    g.output(
        g.Relu(
            g.Conv(
                g.Relu(g.Conv(g.input([1, 3, 9, 9]), g.weight([8, 3, 3, 3]))),
                g.weight([4, 8, 3, 3]),
            )
        )
    )
    onnx.save(g.model(), path)
    return g.feeds


def test_nan_and_wrong_shapes_are_never_close():
    ones = np.ones((1, 4))
    assert relative_error([ones, ones * 1.5], [ones, ones]) == 0.5
    assert relative_error([ones, ones * np.nan], [ones, ones]) == np.inf
    assert relative_error([ones[0]], [ones]) == np.inf


def test_only_right_answers_are_timed(tmp_path):
    feeds = save_model(tmp_path / "model.onnx", seed=0)
    save_model(tmp_path / "other.onnx", seed=1)
    files = {"Ingot": compile_model(tmp_path / "model.onnx", tmp_path).library}

    times = speed.medians(
        files | {"ONNX Runtime": tmp_path / "model.onnx"}, feeds, 1, ONE_SHORT_TURN
    )
    assert list(times) == ["Ingot", "ONNX Runtime"]
    assert all(0 < seconds < 1 for seconds in times.values())
    with pytest.raises(Failure, match="ONNX Runtime differs from Ingot"):
        speed.medians(files | {"ONNX Runtime": tmp_path / "other.onnx"}, feeds, 1, ONE_SHORT_TURN)


def test_an_optional_engine_that_is_wrong_is_left_out(tmp_path, capsys):
    feeds = save_model(tmp_path / "model.onnx", seed=0)
    save_model(tmp_path / "other.onnx", seed=1)
    files = {
        "Ingot": compile_model(tmp_path / "model.onnx", tmp_path).library,
        "ONNX Runtime": tmp_path / "other.onnx",
    }
    times = speed.medians(files, feeds, 1, ONE_SHORT_TURN, optional=("ONNX Runtime",))
    assert list(times) == ["Ingot"]
    assert "ONNX Runtime differs from Ingot" in capsys.readouterr().err


def test_the_charts_bars_are_to_scale():
    svg = ElementTree.fromstring(chart.draw({1: {"a": 0.8, "b<": 2.4}}, {"a": "First"}))
    _legend, *bars = svg.findall(f"{{*}}rect[@fill='{chart.COLOURS[0]}']")
    short, long = (float(bar.get("width")) for bar in bars)
    assert long == pytest.approx(3 * short, rel=0.01)
    assert {"First", "b<", "0.80", "2.40"} <= {x.text for x in svg.findall("{*}text")}


def test_accuracy_table(tmp_path, capsys):
    feeds = save_model(tmp_path / "small.onnx", seed=0)
    model = Model("small", build=None, inputs=lambda seed, batch: feeds)
    assert accuracy.run([(model, tmp_path / "small.onnx")], levels=[0, 2])

    header, _, *rows = (
        [cell.strip() for cell in line.split("|")] for line in capsys.readouterr().out.splitlines()
    )
    reference, optimised = (dict(zip(header, row, strict=True)) for row in rows)
    assert (reference["level"], reference["right"]) == ("-O0", "yes")
    assert (optimised["level"], optimised["right"], optimised["fallbacks"]) == ("-O2", "yes", "0")


def test_each_step_of_the_tutorial_gives_the_product(tmp_path):
    steps = tutorial.steps()
    assert len(steps) == 5
    for lines in steps.values():
        (tmp_path / "step").write_text(tutorial.schedule_file(lines, 70, "x86-64-v2"))
        options = {"target": "x86-64-v2", "schedules": tmp_path / "step"}
        assert matmul.load_matmul(70, 70, 70, **options)() == 2 * 70**3


def test_dynamic_table(tmp_path, capsys):
    g = DynamicGraph()
    g.output(g.Softmax(g.MatMul(g.input(["batch", "length", 8]), g.weight([8, 20]))))
    onnx.save(g.model(), tmp_path / "small.onnx")
    model = Model("small", build=None, inputs=lambda seed, **extents: g.feeds_at(**extents))
    case = dynamic.Case(("batch", "length"), [(1, 1), (3, 17)], timed=(1, 8), limit=1000)

    dynamic.add_rows(dynamic.new_table(), model, tmp_path / "small.onnx", case, ONE_SHORT_TURN)
    *_, row = capsys.readouterr().out.splitlines()
    name, shapes, error, *_, met = (cell.strip() for cell in row.strip("|").split("|"))
    assert (name, shapes, met) == ("small", "2", "yes")
    assert float(error) < 1e-5
