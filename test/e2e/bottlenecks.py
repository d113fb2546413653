"""Four emulated tenants, each held back by something else, and what they truly do. None of it comes from the product."""

from dataclasses import dataclass

from harness import Exporter

# RDNA's occupancy is not among these. Its counters must be cleared so often that a loaded host overstates rates by up to 3%.
EVENTS = "default,matrix,flops,memory"
WAVE_SLOTS_PER_CU = 32
LANES = 64
OPERATIONS_PER_MATRIX_COUNT = 512


@dataclass(frozen=True)
class Board:
    """From AMD's data sheets. A Radeon's clocks are those that its driver reports, which the sheets round."""

    family: str
    cus: int
    simds: int
    hertz: float
    bytes_per_second: float
    read_sizes: dict[int, float]  # the share of the bytes that requests of each size bring


BOARDS = {
    "rx9070xt": Board("rdna4", 64, 128, 2.4e9, 644e9, {32: 0.02, 64: 0.08, 128: 0.3, 256: 0.6}),
    "rx7900xtx": Board("rdna3", 96, 192, 2.371e9, 960e9, {32: 0.05, 64: 0.15, 96: 0.1, 128: 0.7}),
    "mi300x": Board("cdna3", 304, 1216, 2.1e9, 5.325e12, {32: 0.05, 64: 0.15, 128: 0.8}),
}
WRITE_SIZES = {32: 0.1, 64: 0.9}
MI300X_PEAKS = {"f64": 163.4e12, "f32": 163.4e12, "f16": 1307.4e12, "bf16": 1307.4e12, "f8": 2614.9e12, "i8": 2614.9e12}
# Every precision and kind of instruction has a share of its own, so that none can be left out or mistaken unseen.
MATRIX_TIME = {"bf16": 0.55, "f16": 0.2, "f8": 0.12, "i8": 0.07, "f32": 0.04, "f64": 0.02}
VECTOR_TIME = {"f32": 0.5, "f16": 0.2, "f64": 0.1}  # the rest is integer work
VECTOR_KINDS = {"fma": 0.5, "add": 0.25, "mul": 0.15, "trans": 0.1}


@dataclass(frozen=True)
class Tenant:
    """While it is busy. Shares are of what the board can do."""

    compute: float
    read: float
    written: float
    occupancy: float
    l2_hit: float
    waves_per_second: float
    timetable: dict


# Each is the pod of that name, on a GPU of its own, and its name is the verdict that it deserves.
TENANTS = {
    "compute-bound": Tenant(0.75, 0.08, 0.02, 0.5, 0.9, 2e6, {"packet": "20ms"}),
    "memory-bound": Tenant(0.08, 0.72, 0.07, 0.8, 0.2, 8e6, {"packet": "20ms"}),
    # 5,400 launches a second, and busy for 4% of it. Like a real job's, these periods keep no step with the windows.
    "launch-bound": Tenant(0.1, 0.1, 0.03, 0.15, 0.6, 3.2e7, {"packet": "8us", "bursts": {"busy": "160us", "idle": "3547us"}}),
    # 94 launches a second, and busy for 0.5% of it.
    "idle": Tenant(0.02, 0.02, 0.01, 0.05, 0.5, 1e6, {"vram": "8GiB", "bursts": {"busy": "50us", "idle": "10583us"}}),
}


def vector_instructions(board, tenant):
    """In a busy second. A CU of CDNA3 issues one a cycle, and leaves most work to its matrix units; on RDNA a SIMD does."""
    if board.family == "cdna3":
        return tenant.compute / 3 * board.cus * board.hertz
    return tenant.compute * board.simds * board.hertz


def matrix_operations(tenant, precision):
    return tenant.compute * MATRIX_TIME[precision] * MI300X_PEAKS[precision]


def requests(board, share, sizes):
    return {size: share * board.bytes_per_second * part / size for size, part in sizes.items()}


def cdna3_rates(board, tenant, reads, writes):
    vector = vector_instructions(board, tenant)
    return {
        "sq_wave_cycles": tenant.occupancy * WAVE_SLOTS_PER_CU * board.cus * board.hertz / 4,
        "sq_active_inst_valu": vector,
        "sq_valu_mfma_busy_cycles": tenant.compute * board.simds * board.hertz,
        **{f"sq_insts_valu_{kind}_{precision}": vector * time * part
           for precision, time in VECTOR_TIME.items() for kind, part in VECTOR_KINDS.items()},
        **{f"sq_insts_valu_mfma_mops_{precision}": matrix_operations(tenant, precision) / OPERATIONS_PER_MATRIX_COUNT
           for precision in MATRIX_TIME},
        "tcc_ea0_rdreq": sum(reads.values()),
        "tcc_ea0_rdreq_32b": reads[32],
        "tcc_bubble": reads[128],
        "tcc_ea0_wrreq": sum(writes.values()),
        "tcc_ea0_wrreq_64b": writes[64],
    }


def rdna_rates(board, tenant, reads, writes):
    rates = {
        "sq_wave_cycles": tenant.occupancy * WAVE_SLOTS_PER_CU * board.cus * board.hertz,
        **{f"gl2c_ea_rdreq_{size}b": count for size, count in reads.items()},
        "gl2c_ea_wrreq_64b": writes[64],
    }
    rates["sq_wait_any"] = (1 - tenant.compute) * rates["sq_wave_cycles"]
    if board.family == "rdna3":
        return rates | {"gl2c_mc_rdreq": sum(reads.values()), "gl2c_mc_wrreq": sum(writes.values())}
    return rates | {"gl2c_ea_rdreq": sum(reads.values()), "gl2c_ea_wrreq": sum(writes.values()),
                    "sq_inst_cycles_valu": vector_instructions(board, tenant)}


def event_rates(board, tenant):
    reads, writes = requests(board, tenant.read, board.read_sizes), requests(board, tenant.written, WRITE_SIZES)
    misses = sum(reads.values())
    return {
        "sq_waves": tenant.waves_per_second,
        "sq_insts_valu": vector_instructions(board, tenant),
        "sq_instructions": 1.2 * vector_instructions(board, tenant),
        "gl2c_miss": misses,
        "gl2c_hit": misses * tenant.l2_hit / (1 - tenant.l2_hit),
        **(cdna3_rates if board.family == "cdna3" else rdna_rates)(board, tenant, reads, writes),
    }


def scenario_entry(board, name, gpu):
    rates = event_rates(BOARDS[board], TENANTS[name])
    return {"pod": f"team/{name}", "gpu": gpu, "queue": "before", "rates": rates, **TENANTS[name].timetable}


def start_node(board):
    """An Exporter that counts EVENTS, with the four tenants."""
    tenants = [scenario_entry(board, name, gpu) for gpu, name in enumerate(TENANTS)]
    flags = [f"--counters.events={EVENTS}", "--counters.dimensions=xcc,se", "--workloads.dimensions=xcc"]
    return Exporter(f"{board}:{len(tenants)}", {"tenants": tenants}, flags=flags)


def tenant_in(truth, name):
    """With its `pid`, `busy_seconds` and `packets`."""
    [tenant] = [tenant for tenant in truth["tenants"] if tenant["pod"] == name]
    return tenant


def per_second(name, field, before, after):
    """How fast a field of the tenant grew between two truths."""
    return (tenant_in(after, name)[field] - tenant_in(before, name)[field]) / (after["time"] - before["time"])


def true_operations(board, name, busy):
    """FLOP/s by precision, and integer operations as i8, for a tenant that is busy for that share of the time."""
    board, tenant = BOARDS[board], TENANTS[name]
    if board.family != "cdna3":
        return {}
    flops_per_instruction = LANES * (1 + VECTOR_KINDS["fma"])
    vector = vector_instructions(board, tenant) * flops_per_instruction
    return {each: busy * (matrix_operations(tenant, each) + vector * VECTOR_TIME.get(each, 0)) for each in MATRIX_TIME}


def true_bytes(board, name, busy):
    """Read and written in a second."""
    return tuple(busy * share * BOARDS[board].bytes_per_second for share in (TENANTS[name].read, TENANTS[name].written))


def true_figures(board, name, before, after):
    """Between two truths, in base units and by the product's names. What EVENTS do not give on the board is left out."""
    tenant, busy = TENANTS[name], per_second(name, "busy_seconds", before, after)
    read, written = true_bytes(board, name, busy)
    traffic = {"mem_read": read} if BOARDS[board].family == "rdna4" else {"mem_read": read, "mem_write": written}
    traffic["mem_traffic"] = sum(traffic.values())
    figures = {"l2_hit": tenant.l2_hit, "compute_use": busy * tenant.compute, **traffic}
    figures |= {f"{figure}_of_peak": rate / BOARDS[board].bytes_per_second for figure, rate in traffic.items()}
    operations = true_operations(board, name, busy)
    for precision, rate in operations.items():
        figure = "ops_i8" if precision == "i8" else f"flops_{precision}"
        figures |= {figure: rate, f"{figure}_of_peak": rate / MI300X_PEAKS[precision]}
    if BOARDS[board].family == "cdna3":
        figures["occupancy"] = tenant.occupancy
        figures["flops"] = sum(operations.values()) - operations["i8"]
        figures["flops_per_byte"] = figures["flops"] / figures["mem_traffic"]
    return figures
