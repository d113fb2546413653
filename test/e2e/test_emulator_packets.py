"""The AQL packets that HIP and ROCr send of their own accord, one at a time."""

import pytest
from emulated_node import VIOLATION
from rocr_client import halves

EQUAL, UNEQUAL, LESS, AT_LEAST = range(4)
ALL_BITS = 2**64 - 1


def value_barrier(signal, condition, value, mask=ALL_BITS):
    return [2 << 16, 0, *halves(signal), *halves(value), *halves(mask), condition]


def test_a_value_barrier_opens_when_the_masked_signal_meets_its_condition(boot):
    node = boot("mi210").with_queue()
    cases = [(EQUAL, 0xF, 0x16, 0x15), (UNEQUAL, 0xF, 0x25, 0x26), (LESS, ALL_BITS, 5, -1), (AT_LEAST, ALL_BITS, 4, 5)]
    for condition, mask, closed_at, open_at in cases:
        signal = node.new_signal(closed_at)
        node.submit(value_barrier(signal, condition, 5, mask))
        assert node.outcome(0.1) == "pending", condition
        node.set_signal(signal, open_at)
        assert node.outcome() == "done", condition
    node.submit(value_barrier(0, UNEQUAL, 0))
    assert node.outcome() == "done", "without a signal it is only a marker"


@pytest.mark.parametrize(("signal", "condition", "cause"), [(64, EQUAL, "no signal"), (0, 4, "condition is unknown")])
def test_a_malformed_value_barrier_is_a_violation(boot, signal, condition, cause):
    node = boot("mi210").with_queue()
    node.submit(value_barrier(signal, condition, 0))
    assert node.outcome() == "queue error"
    assert cause in node.truth()["violations"][0]
    assert node.end() == VIOLATION


def test_rocrs_fill_kernel_fills(boot):
    node = boot("mi210").with_queue()
    memory = node.allocate([1] * 8)
    node.fill(memory + 4, 7, 5)
    assert node.read(memory, 8) == [1, 7, 7, 7, 7, 7, 1, 1]
    assert [list(process["kernels"]) for process in node.truth()["processes"]] == [["rocr:fill"]]


def test_a_copy_to_where_there_is_no_memory_is_a_memory_fault(boot):
    node = boot("mi210").with_queue()
    source, nowhere = node.allocate([0] * 4), 0x1001
    marks = [half for done in (0, 0, 16) for half in halves(source + done) + halves(nowhere + done)]
    code, arguments = node.allocate([0] * 16), node.allocate([*marks, 64])
    node.submit([1 << 16 | 0x1402, 64 | 1 << 16, 1, 64, 1, 1, 0, 0, *halves(code), *halves(arguments)])
    assert node.outcome() == "memory fault"
    assert "no memory" in node.truth()["violations"][0]
    assert node.end() == VIOLATION
