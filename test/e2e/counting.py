"""What the tests of counters, faults and coexistence share."""

from harness import wait_until

FIRST, SECOND = "0000:03:00.0", "0000:07:00.0"
EVERY_DIMENSION = ["xcc", "se", "sa", "wgp", "cu", "channel"]
# No cell of these fills within a second, so a loaded machine loses none of their windows.
STEADY = {"events": ["grbm_count", "sq_waves", "sq_busy_cycles", "gl2c_hit"], "dimensions": EVERY_DIMENSION}

TENTH_BUSY = {"bursts": {"busy": "25ms", "idle": "225ms"}}


def busy_pods(count):
    return [{"pod": f"team/worker-{gpu}", "gpu": gpu} for gpu in range(count)]


def seconds(metrics, gpu, event="sq_waves"):
    return metrics.sum("amdgpu_event_seconds_total", gpu=gpu, event=event)


def wait_for_reason(exporter, reason, collector="counters", **labels):
    return exporter.wait_for(lambda m: m.reason(collector, **labels) == reason, f"{collector}{labels} to be {reason}")


def wait_for_counts(exporter, *gpus):
    """Returns once each GPU has counted more waves than it had when this was called."""
    before = exporter.scrape()

    def grew(now):
        return all(
            now.sum("amdgpu_sq_waves_total", gpu=gpu) > before.sum("amdgpu_sq_waves_total", gpu=gpu)
            and {s.labels["reason"] for s in now.select("wavemeter_collector_info", collector="counters", gpu=gpu)} == {"ok"}
            for gpu in gpus
        )

    return exporter.wait_for(grew, f"more waves on {gpus}")


def wait_for_device(exporter, index, condition, what):
    return wait_until(lambda: (device := exporter.truth()["devices"][index]) and condition(device) and device, what)


def final_counts(exporter):
    """Pauses the node, and returns a scrape that holds its last windows, with the truth."""
    exporter.run("pause")
    return exporter.scrape(), exporter.truth()


def paired_cells(metrics, truth):
    """Yields, for each device and event of the truth: its labels, its name, the scraped cells and the true ones."""
    for device in truth["devices"]:
        where = {"gpu": device["gpu"], "partition": device["partition"]}
        for event in device["events"]:
            [info] = metrics.select("amdgpu_event_info", block=event["block"], id=event["id"], **where)
            name = info.labels["event"]
            scraped = metrics.sum_by(f"amdgpu_{name}_total", EVERY_DIMENSION, **where)
            true = {
                tuple(str(cell[key]) if key in cell else None for key in EVERY_DIMENSION): cell["value"]
                for cell in event["cells"]
            }
            if device["target"].startswith("gfx9") and event["block"] in ("TA", "TCP"):
                # AMD's streams read some CUs that the chip lacks. Those must stay at zero.
                true = dict.fromkeys(scraped, 0) | true
            yield where, name, scraped, true


def assert_equal_to_truth(metrics, truth, may_drop=()):
    """Each cell equals the emulator's. An event in `may_drop` that says it lost a window may only fall short."""
    compared = set()
    for where, name, scraped, true in paired_cells(metrics, truth):
        assert scraped.keys() == true.keys(), (where, name)
        if name in may_drop and metrics.value("amdgpu_event_dropped_windows_total", event=name, **where) > 0:
            assert all(scraped[cell] <= true[cell] for cell in true), (where, name)
        else:
            assert scraped == true, (where, name)
            compared.add((where["gpu"], where["partition"]))
    assert len(compared) == len(truth["devices"])


def shortfalls(metrics, device):
    """For each event with a series: the parts of what really happened, and of the time, that the scrape lacks."""
    where = {"gpu": device["gpu"], "partition": device["partition"]}
    parts = {}
    for event in device["events"]:
        for info in metrics.select("amdgpu_event_info", block=event["block"], id=event["id"], **where):
            name = info.labels["event"]
            if metrics.select(f"amdgpu_{name}_total", **where):
                lacking = event["actual_total"] - metrics.sum(f"amdgpu_{name}_total", **where)
                counted = metrics.value("amdgpu_event_seconds_total", event=name, **where)
                parts[name] = (lacking / max(event["actual_total"], 1), 1 - counted / event["actual_seconds"])
    return parts


def assert_no_more_than_truth(metrics, truth):
    pairs = list(paired_cells(metrics, truth))
    assert pairs
    for where, name, scraped, true in pairs:
        assert all(value <= true[cell] for cell, value in scraped.items()), (where, name)


class Witness:
    """Checks every scrape of an exporter from now on: no counter may fall."""

    def __init__(self, exporter):
        self.highest = {}
        self.scrapes = 0
        scrape = exporter.scrape
        exporter.scrape = lambda *args: self.check(scrape(*args))

    def check(self, metrics):
        self.scrapes += 1
        for name, samples in metrics.samples.items():
            for sample in samples if name.endswith("_total") else ():
                key = (name, frozenset(sample.labels.items()))
                assert sample.value >= self.highest.get(key, 0), f"{sample} fell from {self.highest[key]}"
                self.highest[key] = sample.value
        return metrics
