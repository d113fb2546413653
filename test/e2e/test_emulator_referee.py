"""What the emulator rejects and accepts, from a client of real ROCr that is not the product."""

import pytest
from emulated_node import (
    COUNT_WAVES,
    EXECUTABLE,
    GFX_INDEX,
    GRBM_LOW,
    GRBM_SELECT,
    SAMPLE,
    SQ_LOW,
    SQ_SELECT,
    SQ_WAVES,
    USERPTR,
    VIOLATION,
    WRITABLE,
    at_unit,
    copy,
    on_xcc,
    start,
    write,
)
from harness import shared
from rocr_client import VENDOR_HEADER, halves


def assert_rejected(node, cause):
    [violation] = node.truth()["violations"]
    assert cause in violation
    assert node.end() == VIOLATION


BAD_STREAMS = {
    "a wrong register": ("rx9070xt", lambda out: write(0xD9C1, 4), "gfx1201 has no counter register 0xd9c1"),
    "a register of the other generation": ("rx9070xt", lambda out: write(0xDCBF, 1), "no counter register 0xdcbf"),
    "an upper half that SQ lacks": ("rx9070xt", lambda out: copy(SQ_LOW + 1, out), "no counter register 0xd1c1"),
    "a write to a count": ("rx9070xt", lambda out: write(SQ_LOW, 0), "count register is written"),
    "an event id out of range": ("rx9070xt", lambda out: write(GRBM_SELECT, 64), "no valid select value"),
    "a GFX9 select without masks": ("mi210", lambda out: write(SQ_SELECT, SQ_WAVES), "no valid select value"),
    "an unknown packet": ("rx9070xt", lambda out: [0xC000FE00, 0], "unknown opcode 0xfe"),
    "an overrun": ("rx9070xt", lambda out: SAMPLE + SAMPLE[:2], "dword 3: the packet runs past the end"),
    "the other generation's copy": ("mi210", lambda out: copy(GRBM_LOW, out), "not a 32-bit copy"),
    "a missing PRED_EXEC": (
        "mi300x", lambda out: start(GRBM_SELECT, 0) + copy(GRBM_LOW, out, gfx12=False), "without PRED_EXEC",
    ),
    "PRED_EXEC with one XCC": ("mi300x-cpx", lambda out: on_xcc(0, SAMPLE), "PRED_EXEC on a GPU with one XCC"),
    "two XCCs in one cell": (
        "mi300x",
        lambda out: start(GRBM_SELECT, 0) + sum((on_xcc(xcc, copy(GRBM_LOW, out, False)) for xcc in (0, 1)), []),
        "two COPY_DATA packets write",
    ),
    "a fused-off WGP": (
        "rx9070", lambda out: COUNT_WAVES + at_unit(1 << 8 | 3 << 2, copy(SQ_LOW, out)), "fused-off WGP (SE 0, SA 1, WGP 3)",
    ),
    "an SE that is not there": (
        "rx9060xt", lambda out: COUNT_WAVES + at_unit(2 << 16, copy(SQ_LOW, out)), "a unit that SQ does not have",
    ),
    "a read by broadcast": ("rx9070xt", lambda out: COUNT_WAVES + copy(SQ_LOW, out), "read by broadcast"),
    "a slot never selected": ("rx9070xt", lambda out: at_unit(0, copy(SQ_LOW, out)), "never selected"),
    "an index left behind": ("rx9070xt", lambda out: write(GFX_INDEX, 0), "pointing at one unit"),
}


@pytest.mark.parametrize("case", BAD_STREAMS)
def test_the_referee_rejects(boot, case):
    board, stream, cause = BAD_STREAMS[case]
    node = boot(board).with_queue()
    assert node.run(stream(node.allocate([0]))) == "queue error"
    assert_rejected(node, cause)


BAD_MEMORY = {
    "unmapped commands": (lambda node: node.allocate(SAMPLE, mapped=False), "is not mapped"),
    "a wild address": (lambda node: 0x1000, "is not mapped"),
    "commands that are not executable": (lambda node: node.allocate_from_driver(SAMPLE, USERPTR), "is not executable"),
}


@pytest.mark.parametrize("case", BAD_MEMORY)
def test_the_referee_rejects_a_command_buffer(boot, case):
    place, cause = BAD_MEMORY[case]
    node = boot().with_queue()
    assert node.run_at(node.allocate_from_driver(SAMPLE, USERPTR | EXECUTABLE), len(SAMPLE)) == "done"
    assert node.run_at(place(node), len(SAMPLE)) == "memory fault"
    assert_rejected(node, cause)


def test_memory_that_only_another_gpu_has_is_not_mapped(boot):
    node = boot("rx9070xt:2").with_queue(0)
    results = node.allocate([0])
    node.use(1)
    assert node.run(start(GRBM_SELECT, 0) + copy(GRBM_LOW, results)) == "memory fault"
    assert_rejected(node, f"the result buffer at {results:#x} (4 bytes) is not mapped")


def test_results_must_be_writable(boot):
    node = boot().with_queue()
    assert node.run(start(GRBM_SELECT, 0) + copy(GRBM_LOW, node.allocate_from_driver([0], USERPTR | WRITABLE))) == "done"
    assert node.run(copy(GRBM_LOW, node.allocate_from_driver([0], USERPTR))) == "memory fault"
    assert_rejected(node, "is not writable")


@pytest.mark.parametrize(
    "packet, cause",
    [
        (lambda at: [0], "format is not 1"),
        (lambda at: [VENDOR_HEADER, 0xC0023F00, *halves(at), len(SAMPLE), 10], "not marked valid"),
        (lambda at: [1 << 16 | 2, 2048 | 1 << 16, 1, 2048, 1, 1], "more than 1024"),
        (lambda at: [3, 0, *halves(at)], "depends on what is no signal"),
    ],
    ids=["zeroed", "invalid buffer", "huge group", "barrier"],
)
def test_the_referee_rejects_a_malformed_aql_packet(boot, packet, cause):
    node = boot().with_queue()
    node.submit(packet(node.allocate(SAMPLE)))
    assert node.outcome() == "queue error"
    assert_rejected(node, cause)


def test_the_referee_rejects_a_kernel_that_is_not_mapped(boot):
    node = boot().with_queue()
    node.dispatch(node.allocate([0] * 16, mapped=False), 64, 64)
    assert node.outcome() == "memory fault"
    assert_rejected(node, "the kernel at")


def amd_stream(path, results):
    """All three phases of one of aqlprofile's streams, with its results moved."""
    dwords = []
    for line in path.read_text().splitlines():
        if " | c0" not in line:
            continue
        packet = [int(word, 16) for word in line.partition(" | ")[2].split()]
        opcode = packet[0] >> 8 & 0xFF
        if opcode == 0x40:
            packet[4:] = halves(results + packet[4] - 0x100000)
        if opcode == 0x58:
            packet[4:6] = halves(results >> 8)
        dwords += packet
    return dwords


def test_the_referee_accepts_amds_own_streams(boot):
    boards = {"gfx900": "vega64", "gfx906": "mi50", "gfx908": "mi100", "gfx90a": "mi210", "gfx1200": "rx9060xt",
              "gfx1201": "rx9070xt", "gfx942": "mi300x", "gfx950": "mi355x", "gfx942cpx": "mi300x-cpx"}
    golden = shared("pm4/golden")
    node = boot(",".join(boards.values()))
    node.start()
    for gpu, target in enumerate(boards):
        node.use(gpu)
        results = node.allocate([0] * 16384)
        streams = [path for path in golden.glob(f"{target}-*") if "suspect" not in path.name]
        assert streams
        for path in streams:
            assert node.run(amd_stream(path, results)) == "done", path.name
    assert all(device["reads"] > 0 and device["events"] for device in node.truth()["devices"][: len(boards)])


def test_the_referee_accepts_amds_rdna_streams_until_they_visit_an_absent_l2_channel(boot):
    golden = shared("pm4/rdna/golden")
    node = boot("rx6900xt,rx7900xtx,strix-halo")
    node.start()
    for gpu, target in enumerate(["gfx1030", "gfx1100", "gfx1151"]):
        node.use(gpu)
        results = node.allocate([0] * 16384)
        for case in ("sq1", "full-sq", "grbm-only"):
            assert node.run(amd_stream(golden / f"{target}-{case}.txt", results)) == "done", (target, case)
    assert node.run(amd_stream(golden / "gfx1151-full-l2.txt", results)) != "done"
    assert_rejected(node, "0xa0000008 names a unit that GL2C does not have")
