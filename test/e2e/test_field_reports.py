"""What has gone wrong for users of other GPU exporters, and the test that keeps it from happening here."""

import os
import re

import pytest
from counting import FIRST, SECOND, busy_pods, wait_for_counts, wait_for_reason
from harness import ROOT

TESTED_ELSEWHERE = {
    "A sampler's bad packet faults the GPU": "test_the_referee_accepts_amds_own_streams StreamsAreAmdsDwordForDword",
    "Core dumps fill the disk": "test_the_sampler_is_replaced test_a_gpu_that_keeps_faulting_is_left_alone_until_resumed",
    "A hung sampler cannot be ended": "test_a_gpu_fault test_sigterm_ends_everything_in_time",
    "An idle GPU looks busy": "test_an_idle_gpu_reads_zero_and_is_not_stuck",
    "A new firmware table reads as zero": "EachMemberOfEachRevisionLandsInItsFieldAndNoOther AFaultyFileGivesAReason",
    "Only a GPU's first partition shows": "SocketsMayHaveUnequalPartitions test_each_of_64_partitions_gets_its_own_counts",
    "One slow GPU empties the scrape": "test_a_sysfs_read_that_blocks",
    "The exporter blocks repartitioning": "test_a_node_wide_pause_closes_every_descriptor_and_allows_repartitioning",
    "Some events read zero under load, until the clocks are pinned": "test_stuck_events_are_flagged_and_withheld_until_the_power_state_is_set",
    "An idle queue keeps a Radeon awake": "test_the_sampler_ends_on_an_idle_node_and_returns_with_a_tenant",
    "Reading sensors wakes a sleeping GPU": "test_an_idle_gpu_falls_asleep_and_is_never_woken",
    "The energy accumulator sticks or runs backwards": "IntegratesPowerWhereTheAccumulatorIsStuckOrInAnotherUnit",
    "Counts land on the wrong partition": "JoinsKfdAndDrmByRenderMinorAndNotByOrder",
    "Of pods that share a GPU, one shows, or each shows all of it": "test_shares_add_up_exactly_in_every_cell_of_every_scrape",
    "A large kubelet reply fails the scrape": "test_a_kubelet_that_is_absent_restarts_or_sends_six_megabytes",
    "Memory grows with every pod": "MemoryAndSeriesReturnAfterAHundredThousandPods",
    "Monitoring locks a user's profiler out of every GPU": "test_pausing_one_gpu_frees_its_counters_queue_and_lock",
    "Counters stay at zero until a restart": "LoseOneWindowAndStartTheCountersAgain test_another_profiler_is_noticed_and_left_to_finish",
    "A container is charged once for each process": "test_eight_processes_of_one_container_on_eight_gpus_are_counted_once",
    "A pod's usage goes to the system": "test_usage_waits_for_a_name_that_comes_late",
    "Short pods are missed": "test_a_pod_that_lives_for_a_second_is_named_retained_and_then_ends",
    "Pods' joules drift from the node's, or leap": "WorkloadsAddUpToTheSocketInEverySnapshot NeverRunsBackwardsOrAboveWhatTheBoardCanDraw",
    "A finished pod is still billed": "test_a_finished_pod_that_is_still_listed_is_not_billed",
}


def test_the_tests_named_above_exist():
    sources = [*ROOT.glob("test/e2e/test_*.py"), *ROOT.glob("pm4/*_test.cpp"), *ROOT.glob("collector/**/*_test.cpp")]
    defined = set(re.findall(r"^(?:def |\w+\(\w+,\s+)(\w+)", "".join(path.read_text() for path in sources), re.MULTILINE))
    assert set(" ".join(TESTED_ELSEWHERE.values()).split()) - defined == set()


def test_failing_counters_change_no_sensor(serve):
    exporter = serve("mi210,mi210", {"tenants": busy_pods(2)})
    wait_for_counts(exporter, FIRST, SECOND)
    exporter.ctl("fault", "queue-error", 0)
    wait_for_reason(exporter, "queue_error", gpu=FIRST)
    metrics = exporter.wait_for(lambda m: m.sum("amdgpu_energy_joules_total", gpu=FIRST) > 0)
    for name in ("amdgpu_busy_ratio", "amdgpu_power_watts"):
        assert metrics.value(name, gpu=FIRST) == pytest.approx(metrics.value(name, gpu=SECOND), rel=0.2)
        assert metrics.value(name, gpu=FIRST) > 0


def test_labels_are_never_empty_and_device_series_name_no_pod(serve):
    config = {"counters": {"dimensions": ["se"]}, "workloads": {"dimensions": []}}
    metrics = wait_for_counts(serve("rx9070xt", config=config), FIRST)
    for name, samples in metrics.samples.items():
        for sample in samples:
            assert all(sample.labels.values()), sample
            assert not {"sa", "wgp", "channel"} & sample.labels.keys(), sample
            assert "pod" not in sample.labels or name.startswith("amdgpu_workload_"), sample
            assert "model" not in sample.labels or name == "amdgpu_info", sample


def test_each_event_says_where_its_id_comes_from(serve):
    config = {"counters": {"events": ["sq_waves", "cpc_busy"]}}
    infos = serve("rx9060xt", {}, config=config).scrape().select("amdgpu_event_info")
    assert {info.labels["event"]: info.labels["source"] for info in infos} == {"sq_waves": "sdk", "cpc_busy": "enum"}


def test_a_board_with_no_name_goes_by_its_id_and_the_slow_bandwidth_file_is_never_read(workspace):
    pci = "sysfs/devices/pci0000:00/0000:03:00.0"
    for name, text in {"vendor": "0x1002", "device": "0x7ffe", "revision": "0x00", "gpu_busy_percent": "7",
                       "uevent": f"DRIVER=amdgpu\nPCI_ID=1002:7FFE\nPCI_SLOT_NAME={FIRST}"}.items():
        workspace.write(f"{pci}/{name}", text + "\n")
    os.mkfifo(workspace.path / pci / "pcie_bw")  # whoever opens it waits for ever
    card = workspace.path / "sysfs/class/drm/card0"
    card.mkdir(parents=True)
    (card / "device").symlink_to(workspace.path / pci)

    scrape = workspace.run("dump").stdout
    assert re.search(r'^amdgpu_info\{gpu="0000:03:00.0",model="[^"]*7ffe', scrape, re.MULTILINE | re.IGNORECASE)
    assert 'amdgpu_busy_ratio{gpu="0000:03:00.0"} 0.07\n' in scrape


def test_no_released_metric_or_flag_has_gone(workspace):
    """New names may be added to released_names.txt; none may leave it. The reference is tested against the code."""
    present = set(re.findall(r"^\| `([\w<>]+)`", (ROOT / "docs/metrics.md").read_text(), re.MULTILINE))
    present |= set(re.findall(r"--[\w.-]+", workspace.run("serve", "--help").stdout))
    assert set((ROOT / "test/e2e/released_names.txt").read_text().split()) - present == set()
