"""The rules for memory reads, in a real Prometheus, against the bytes that the emulated GPU read."""

import pytest
from counting import FIRST, SECOND
from harness import ROOT


def bytes_read_per_second(tenant):
    reads = {size: tenant["totals"][f"gl2c_ea_rdreq_{size}b"] for size in (32, 64, 128)}
    assert sum(reads.values()) == pytest.approx(tenant["totals"]["gl2c_ea_rdreq"], rel=1e-6)
    return sum(size * count for size, count in reads.items()) / tenant["busy_seconds"]


@pytest.mark.slow
def test_the_same_work_reads_the_same_bytes_on_gfx950_and_gfx942(serve, prometheus):
    busy = {"tenants": [{"pod": "a/b", "gpu": "all", "queue": "before"}]}
    events = {"mem_read_at_most": "default", "mem_read": "memory",
              "mem_read_by_size": "tcc_ea0_rdreq_32b,tcc_ea0_rdreq_64b,tcc_ea0_rdreq_128b"}
    nodes = {rule: serve("mi355x" if rule == "mem_read_by_size" else "mi355x,mi300x", busy,
                         flags=[f"--counters.events={names}", "--counters.dimensions=xcc"])
             for rule, names in events.items()}
    server = prometheus(*nodes.values(), rule_files=[ROOT / "charts/wavemeter/rules/counters.yaml"])

    for rule, node in nodes.items():
        here = f'instance="{node.address}"'
        server.wait_for(f"min(count_over_time(amdgpu_event_seconds_total{{{here}}}[5m])) >= 6")
        true = bytes_read_per_second(node.truth()["tenants"][0])
        rates = {sample.labels["gpu"]: sample.value for sample in server.query(f"gpu:amdgpu_{rule}:rate5m{{{here}}}")}
        assert rates.keys() == ({FIRST} if rule == "mem_read_by_size" else {FIRST, SECOND}), rule
        # mem_read_at_most takes the few 32-byte reads for 64, which adds 1.4%.
        assert rates == pytest.approx(dict.fromkeys(rates, true), rel=0.03), rule
