"""torch.compile(backend="ingot") against eager PyTorch."""

import copy
import functools
import gc
import subprocess
import sys
import weakref

import pytest
import torch
from torch import nn

import ingot
from ingot import compiler, torch_backend

pytestmark = pytest.mark.filterwarnings("error::ingot.CompileWarning")


@pytest.fixture(autouse=True)
def fresh(monkeypatch, tmp_path):
    monkeypatch.setenv("INGOT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("INGOT_CACHE_SIZE", raising=False)
    monkeypatch.delenv("INGOT_NO_CACHE", raising=False)
    torch.compiler.reset()
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture
def models(monkeypatch):
    """Every model that Ingot compiles."""
    made = []
    real = compiler.compile

    def record(*args, **keywords):
        made.append(real(*args, **keywords))
        return made[-1]

    record.__wrapped__ = real
    monkeypatch.setattr(compiler, "compile", record)
    return made


def compiled(function, dynamic=None, **options):
    options = {"fallback": False, **options}
    return torch.compile(function, backend="ingot", dynamic=dynamic, options=options)


def same(got, want):
    torch.testing.assert_close(got, want, rtol=1e-4, atol=1e-5)


def convnet():
    layers = nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(inplace=True), nn.MaxPool2d(2)
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 5))
    model(torch.randn(4, 3, 9, 9))
    return model.eval()


def test_found_by_name_and_torch_is_not_imported_early():
    code = (
        "import sys, ingot; assert 'torch' not in sys.modules; import torch;"
        "torch.compile(abs, backend='ingot'); assert 'ingot.torch_backend' in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_weights_are_constants_and_a_second_size_makes_it_dynamic(models):
    model = convnet()
    fast = compiled(model, threads=1)
    for batch in (2, 3, 7, 2):
        x = torch.randn(batch, 3, 11, 9)
        same(fast(x), model(x))
    assert [(len(m.inputs), m.threads) for m in models] == [(1, 1), (1, 1)]


def test_the_cache_serves_equal_weights_and_no_others(tmp_path):
    def libraries_after(model, **options):
        torch.compiler.reset()
        x = torch.randn(2, 40)
        same(compiled(model, **options)(x), model(x))
        return len(list(tmp_path.glob("cache/*/*/library")))

    model = nn.Linear(40, 30)
    assert libraries_after(model) == libraries_after(copy.deepcopy(model)) == 1
    assert libraries_after(nn.Linear(40, 30)) == 2
    assert libraries_after(nn.Linear(40, 30), cache=False) == 2


def test_transformer_with_dynamic_shapes(models):
    model = nn.TransformerEncoderLayer(16, 2, 24, batch_first=True).eval()
    fast = compiled(lambda x, mask: model(x, src_key_padding_mask=mask), dynamic=True)
    for batch, length in (3, 7), (4, 9):
        x, mask = torch.randn(batch, length, 16), torch.arange(length).expand(batch, -1) > 4
        same(fast(x, mask), model(x, src_key_padding_mask=mask))
    assert len(models) == 1


def test_fused_attention_and_a_causal_mask():
    layer = nn.TransformerEncoderLayer(8, 2, 12, 0, "gelu", batch_first=True, norm_first=True)
    layer.eval()

    def function(x, mask):
        y = layer(x, mask)
        return layer.self_attn(y, y, y), layer.self_attn(y, y, y, need_weights=False)

    x, mask = torch.randn(2, 5, 8), nn.Transformer.generate_square_subsequent_mask(5)
    same(compiled(function)(x, mask), function(x, mask))


def test_changed_weights(models):
    model, other, x = nn.Linear(5, 3), nn.Linear(5, 3), torch.randn(2, 5)
    fast = compiled(model)
    changes = [
        lambda: None,
        lambda: model.weight[1, 2].add_(1),
        lambda: model.load_state_dict(other.state_dict()),
        lambda: model.weight.data.mul_(2),
        lambda: setattr(model.bias, "data", torch.randn(3)),
        lambda: setattr(model, "weight", nn.Parameter(torch.randn(3, 5))),
    ]
    for change in changes:
        change()
        for _ in range(40):
            same(fast(x), model(x))
    assert [len(m.inputs) for m in models] == [1] * len(changes)


def test_instances_share_a_graph_and_are_released(models):
    x = torch.randn(2, 5)
    modules = [nn.Linear(5, 3), nn.Linear(5, 3)]
    fast = compiled(lambda module, x: module(x))
    for index in (0, 1, 0, 1):
        same(fast(modules[index], x), modules[index](x))
    assert len(models) == 2
    last = weakref.ref(models.pop())
    modules.pop()
    gc.collect()
    assert last() is None


def test_a_buffer_that_keeps_changing_becomes_an_input(models):
    class Accumulate(nn.Linear):
        def __init__(self):
            super().__init__(4, 4)
            self.register_buffer("total", torch.zeros(4))
            self.register_buffer("last", torch.zeros(4))

        def forward(self, x):
            self.total += super().forward(x)
            self.last = self.last * 0.5 + x
            return self.total * self.last

    model = Accumulate()
    fast = compiled(copy.deepcopy(model))
    counts = []
    for _ in range(12):
        x = torch.randn(4)
        same(fast(x), model(x))
        counts.append(len(models))
    assert counts[-1] == counts[5]
    assert len(models[-1].inputs) == 3


def test_unfrozen_weights(models):
    model, x = convnet(), torch.randn(1, 3, 8, 8)
    fast = compiled(model, freeze=False)
    for _ in range(2):
        model[0].weight.data[3, 1, 1, 0] += 1
        same(fast(x), model(x))
    assert len(models) == 1


def test_weights_made_in_inference_mode():
    with torch.inference_mode():
        model, x = nn.Linear(5, 3), torch.randn(2, 5)
        fast = compiled(model)
        for _ in range(2):
            model.weight[1, 2] += 1
            same(fast(x), model(x))


def test_scalars_nested_outputs_and_a_graph_break(models):
    def function(x, count, scale):
        y = x.sin() * scale + count + torch.tensor([1.0, 2.0, 3.0])
        torch._dynamo.graph_break()
        z = y.repeat(count, 1)
        return {"z": z, "more": [z.shape[0] + 1, None, (y > 2, y.argmax())]}

    fast = compiled(function, dynamic=True)
    for rows, count, scale in (4, 2, 0.5), (5, 6, 1.5), (7, 9, -2.0):
        x = torch.randn(rows, 3)
        same(fast(x, count, scale), function(x, count, scale))
    assert models


def test_strides_mutation_and_aliases(models):
    def function(x, image, stepped):
        x.mul_(2)
        y = image.relu() + stepped.sum()
        return x[1], y, y[0].transpose(0, 1), image

    def arguments():
        torch.manual_seed(1)
        image = torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last)
        return torch.randn(3, 4).t(), image, torch.randn(9)[1::2].expand(2, 4)

    ours, theirs = arguments(), arguments()
    got, want = compiled(function)(*ours), function(*theirs)
    same((got, ours), (want, theirs))
    assert [t.stride() for t in got] == [t.stride() for t in want]
    assert got[0].data_ptr() == ours[0][1].data_ptr()
    assert got[1].data_ptr() == got[2].data_ptr()
    assert got[3] is ours[1]
    assert len(models) == 1


def test_bfloat16():
    model, x = nn.Linear(8, 4).bfloat16(), torch.randn(3, 8).bfloat16()
    torch.testing.assert_close(compiled(model)(x), model(x), rtol=2e-2, atol=1e-2)


def test_gradients_are_pytorchs(models):
    model, x = convnet(), torch.randn(2, 3, 8, 8, requires_grad=True)
    with torch.enable_grad():
        got, want = compiled(model)(x), model(x)
        leaves = [x, *model.parameters()]
        same(got, want)
        same(*(torch.autograd.grad(y.square().sum(), leaves) for y in (got, want)))
    assert [(len(m.inputs), len(m.outputs)) for m in models] == [(1, 1)]


@pytest.mark.parametrize(
    "layer, cause", [(nn.Dropout(), "random numbers"), (nn.BatchNorm1d(4), "changes an input")]
)
def test_training_falls_back(layer, cause):
    model, x = nn.Sequential(nn.Linear(4, 4), layer), torch.randn(6, 4)
    twin = copy.deepcopy(model)
    with torch.enable_grad(), pytest.warns(torch_backend.FallbackWarning, match=cause):
        for module in compiled(model, fallback=True), twin:
            torch.manual_seed(1)
            module(x).sin().sum().backward()
    same(model[0].weight.grad, twin[0].weight.grad)
    same(model.state_dict(), twin.state_dict())


def test_an_unknown_op_warns_once_or_raises():
    def function(x):
        return torch.special.zeta(x + 2, x + 1)

    x = torch.rand(3)
    fast = compiled(function, fallback=True)
    with pytest.warns(torch_backend.FallbackWarning, match="zeta") as caught:
        for _ in range(2):
            same(fast(x), function(x))
    assert sum(w.category is torch_backend.FallbackWarning for w in caught) == 1
    with pytest.raises(Exception, match=r"Ingot cannot run this graph.*zeta"):
        compiled(function)(x)


def test_complex_results_fall_back():
    x = torch.randn(8)
    with pytest.warns(torch_backend.FallbackWarning, match="complex64"):
        same(compiled(lambda x: torch.fft.rfft(x), fallback=True)(x), torch.fft.rfft(x))


def test_a_training_loop_stops_compiling(models):
    model, x = nn.Linear(4, 2), torch.randn(6, 4)
    twin = copy.deepcopy(model)
    for module in compiled(model), twin:
        optimizer = torch.optim.SGD(module.parameters(), lr=0.1)
        for _ in range(8):
            optimizer.zero_grad()
            with torch.enable_grad():
                module(x).square().mean().backward()
            optimizer.step()
    same(model.state_dict(), twin.state_dict())
    assert [len(m.inputs) for m in models] == [1, 1, 1, 3]


def test_a_refusal_of_the_compiler_warns_once(monkeypatch):
    @functools.wraps(compiler.compile)
    def refuse(model, **keywords):
        raise ingot.CompileError("no such kernel")

    monkeypatch.setattr(compiler, "compile", refuse)
    fast, x = compiled(lambda x: x + 1, fallback=True), torch.randn(3)
    with pytest.warns(torch_backend.FallbackWarning, match="no such kernel"):
        same(fast(x), x + 1)
    same(fast(x), x + 1)


def test_a_bad_index_raises_pytorchs_error():
    table = nn.Embedding(5, 3)
    fast = compiled(table)
    with pytest.raises(IndexError):
        fast(torch.tensor([1, 5]))
    same(fast(torch.tensor([1, 4])), table(torch.tensor([1, 4])))


def test_bad_options():
    with pytest.raises(Exception, match="there is no option 'treads'"):
        compiled(lambda x: x + 1, treads=1)(torch.ones(2))
    with pytest.raises(ingot.OptionError, match="f7"):
        compiled(lambda x: x + 2, fallback=True, precision="f7")(torch.ones(2))
