"""Uses what scripts use of CUDA, for test_simulated_cuda.py. It prints each check that fails."""

import copy
import io
import threading
import traceback

import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

CHECKS = []
IS_RECENT = hasattr(torch, "accelerator")


def check(function):
    CHECKS.append(function)


def recent(function):
    if IS_RECENT:
        CHECKS.append(function)


def raises(text, function):
    try:
        function()
    except RuntimeError as error:
        return text in str(error)
    return False


@check
def asking_initialises_nothing():
    torch.manual_seed(1)
    assert torch.cuda.is_available() and torch.cuda.device_count() == 1
    assert torch.cuda.memory_allocated() == 0 and not torch.cuda.is_initialized()
    assert "simulated" in torch.cuda.get_device_name(0) and torch.cuda.is_initialized()


@check
def a_move_is_a_copy():
    host = torch.arange(4.0)
    first = torch.device("cuda", 0)
    for moved in (
        host.cuda(),
        host.to("cuda", non_blocking=True),
        host.to(0),
        host.to(device=first, dtype=torch.float64),
        host.to(host.cuda()),
        host.type_as(host.cuda()),
        host.type(torch.cuda.FloatTensor),
        torch.as_tensor(host, device="cuda"),
    ):
        assert moved.device == first and moved.is_cuda and moved.tolist() == [0, 1, 2, 3]
        assert moved.cuda() is moved
        back = moved.cpu()
        moved.zero_()
        assert not back.is_cuda and back.tolist() == host.tolist() == [0, 1, 2, 3]
    assert not host.is_cuda


@check
def results_stay_where_their_operands_are():
    there, here = torch.ones(2, 2, device="cuda"), torch.ones(2, 2)
    results = [there + 1, there[0], there.max(0)[1], torch.cat([there, there]), there.half()]
    results += [torch.zeros_like(there), there.new_ones(1), copy.deepcopy(there)]
    assert all(each.is_cuda for each in [*results, torch.cuda.LongTensor([1])])
    results = [here.copy_(there), here.view_as(there), torch.zeros_like(there, device="cpu")]
    results += [there.to("cpu", torch.int32), there.type_as(here), there.type(torch.LongTensor)]
    count = there.sum().long()
    results += [
        torch.zeros(count),
        torch.tensor([count]),
        here.repeat(count, 1),
        here.new_ones(count),
    ]
    assert not any(each.is_cuda for each in results)


@check
def pinning():
    pinned = torch.ones(2).pin_memory()
    assert pinned.is_pinned() and pinned.pin_memory() is pinned and not (pinned + 1).is_pinned()
    assert torch.empty(2, pin_memory=True).is_pinned()
    assert raises("cannot pin 'torch.cuda.FloatTensor'", (pinned.cuda() * 2).pin_memory)


@check
def a_model_learns():
    model = nn.DataParallel(nn.Sequential(nn.Linear(2, 4), nn.BatchNorm1d(4), nn.Linear(4, 1)))
    optimizer = torch.optim.Adam(model.cuda().parameters(), 0.05)
    scaler, inputs, losses = torch.cuda.amp.GradScaler(), torch.randn(16, 2), []
    for _ in range(20):
        optimizer.zero_grad()
        with torch.autocast("cuda"):
            loss = (model(inputs.half()) - 1).square().mean()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 2
    assert all(each.is_cuda and each.grad.is_cuda for each in model.parameters())
    assert not any(each.is_cuda for each in model.cpu().state_dict().values())


@check
def lazy_and_recurrent_layers():
    lazy = nn.LazyLinear(1).cuda()
    assert lazy(torch.ones(2).cuda()).is_cuda and lazy.weight.is_cuda
    inputs = nn.utils.rnn.pack_padded_sequence(torch.ones(3, 2, 1).cuda(), [3, 2])
    outputs, lengths = nn.utils.rnn.pad_packed_sequence(nn.LSTM(1, 1).to(0)(inputs)[0])
    assert outputs.is_cuda and not lengths.is_cuda


@check
def hooks_of_backward_and_threads_see_the_device():
    made = []
    leaf = torch.ones(1, device="cuda", requires_grad=True)
    leaf.register_hook(lambda grad: made.append(torch.ones(1, device="cuda")))
    leaf.sum().backward()
    thread = threading.Thread(target=lambda: made.append(torch.ones(1).cuda()))
    thread.start()
    thread.join()
    assert [each.is_cuda for each in made] == [True, True]


@check
def activation_checkpointing():
    leaf = torch.full((1,), 3.0, device="cuda", requires_grad=True)
    checkpoint(lambda value: value * value, leaf, use_reentrant=False).sum().backward()
    assert leaf.grad.item() == 6


@check
def checkpoints():
    def again(tensor, **options):
        file = io.BytesIO()
        torch.save(tensor, file)
        loaded = torch.load(io.BytesIO(file.getvalue()), **options)
        assert loaded.tolist() == [0, 1]
        return loaded.is_cuda

    here = torch.arange(2)
    assert again(here.cuda()) and again(here, map_location="cuda:0")
    assert again(here, map_location=lambda storage, location: storage.cuda())
    assert not again(here) and not again(here.cuda(), map_location="cpu")


@check
def generators():
    def draw():
        generator = torch.Generator(device="cuda").manual_seed(3)
        assert generator.device.type == "cuda" and isinstance(generator, torch.Generator)
        return torch.rand(2, generator=generator, device="cuda").tolist()

    assert draw() == draw() and isinstance(torch.default_generator, torch.Generator)
    torch.cuda.manual_seed_all(5)
    states = torch.cuda.get_rng_state_all()
    with torch.random.fork_rng():
        torch.cuda.manual_seed(6)
    assert torch.cuda.initial_seed() == 5
    torch.cuda.manual_seed(7)
    torch.cuda.set_rng_state_all(states)
    assert torch.cuda.initial_seed() == 5


@check
def streams_and_memory():
    side, start, end = torch.cuda.Stream(), torch.cuda.Event(True), torch.cuda.Event(True)
    before = torch.cuda.memory_allocated()
    start.record()
    with torch.cuda.device(0), torch.cuda.stream(side):
        assert torch.cuda.current_stream() == side
        block = torch.empty(1 << 20, dtype=torch.uint8, device="cuda")
    torch.cuda.current_stream().wait_stream(side)
    block.record_stream(torch.cuda.current_stream())
    end.record()
    torch.cuda.synchronize()
    assert torch.cuda.current_stream() == torch.cuda.default_stream() != side
    assert start.elapsed_time(end) > 0
    del block
    assert torch.cuda.memory_allocated() <= before < 1 << 20 <= torch.cuda.max_memory_allocated()


@recent
def accelerator_and_default_device():
    assert torch.accelerator.current_accelerator().type == torch.device(0).type == "cuda"
    with torch.device("cuda"):
        assert nn.Linear(1, 1).weight.is_cuda and not torch.ones(1, device="cpu").is_cuda
    assert not torch.ones(1).is_cuda


@recent
def compiled_models_run():
    model = nn.Linear(1, 1).cuda()
    compiled, inputs = torch.compile(model, fullgraph=True), torch.ones(1, device="cuda")
    assert compiled._orig_mod is model and compiled(inputs).equal(model(inputs))


@check
def nccl():
    distributed = torch.distributed
    distributed.init_process_group("nccl", store=distributed.HashStore(), rank=0, world_size=1)
    model = nn.parallel.DistributedDataParallel(nn.Linear(1, 1).cuda(), device_ids=[0])
    model(torch.full((1, 1), 3.0).cuda()).sum().backward()
    distributed.barrier(device_ids=[0])
    distributed.destroy_process_group()
    assert model.module.weight.grad.item() == 3


for each in CHECKS:
    try:
        each()
    except Exception:
        print(each.__name__, traceback.format_exc())
print("ran", len(CHECKS))
