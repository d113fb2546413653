"""Settings change while the daemon runs."""

import signal

import pytest
from counting import FIRST, Witness, busy_pods, wait_for_counts, wait_for_reason

pytestmark = pytest.mark.sanitize
RELOADS = "wavemeter_config_reloads_total"


def reload(exporter, config):
    before = exporter.scrape().sum(RELOADS)
    exporter.write_config(config)
    exporter.signal(signal.SIGHUP)
    return exporter.wait_for(lambda m: m.sum(RELOADS) > before)


def counting(*events):
    return {"counters": {"events": list(events)}}


def test_sighup_changes_the_events_and_totals_carry_on(serve):
    exporter = serve("rx9070xt", {"tenants": busy_pods(1)}, config=counting("sq_waves", "gl2c_hit"))
    Witness(exporter)
    wait_for_counts(exporter, FIRST)

    reload(exporter, counting("gl2c_miss", "SQ_WAVES"))
    metrics = exporter.wait_for(lambda m: m.sum("amdgpu_gl2c_miss_total") > 0)
    assert not {"amdgpu_gl2c_hit_total", "amdgpu_workload_gl2c_hit_total"} & metrics.names
    assert metrics.value("wavemeter_sampler_starts_total") == 1

    reload(exporter, {"collector": {"counters": False}})
    wait_for_reason(exporter, "disabled")
    reload(exporter, counting("sq_waves", "gl2c_hit"))
    wait_for_counts(exporter, FIRST)


def test_other_dimensions_keep_every_total(serve):
    def keeping(*dimensions):
        kept = ",".join(dimensions) or "none"
        return {"counters": {"events": ["sq_waves"], "dimensions": kept}, "workloads": {"dimensions": kept}}

    exporter = serve("rx9070xt", {"tenants": busy_pods(1)}, config=keeping("se"))
    before = exporter.wait_for(lambda m: m.sum("amdgpu_workload_sq_waves_total", kind="pod") > 4e6)
    for dimensions, cells in [([], 1), (["se", "sa"], 8), (["sa"], 2)]:
        reload(exporter, keeping(*dimensions))
        after = wait_for_counts(exporter, FIRST)
        assert len(after.select("amdgpu_sq_waves_total")) == cells
        assert after.sum("amdgpu_workload_sq_waves_total") == after.sum("amdgpu_sq_waves_total")
        assert after.sum("amdgpu_sq_waves_total") > before.sum("amdgpu_sq_waves_total")
        before = after


@pytest.mark.parametrize(
    ("config", "complaint"),
    [("counters:\n  evnts: [sq_waves]\n", r"config.yaml:2:\d+: .*events"), ({"path": {"procfs": "/host/proc"}}, "needs a restart")],
)
def test_a_bad_file_keeps_the_old_settings(serve, config, complaint):
    exporter = serve("rx9070xt", {"tenants": busy_pods(1)}, config=counting("sq_waves"))
    assert reload(exporter, config).value("wavemeter_config_last_reload_successful") == 0
    exporter.wait_for_log(complaint)
    assert set(wait_for_counts(exporter, FIRST).sum_by("amdgpu_event_info", "event")) == {"sq_waves"}
    assert reload(exporter, counting("sq_waves")).value("wavemeter_config_last_reload_successful") == 1


def test_a_configmaps_link_swap_reloads_without_a_signal(serve, workspace):
    mount = workspace.path / "mount"

    def publish(version, config):
        workspace.write(f"mount/{version}/config.yaml", config)
        (mount / "..data_tmp").symlink_to(version)
        (mount / "..data_tmp").replace(mount / "..data")

    publish("..first", counting("sq_waves"))
    (mount / "config.yaml").symlink_to("..data/config.yaml")
    exporter = serve("rx9070xt", {"tenants": busy_pods(1)}, flags=["--config.file", mount / "config.yaml"])
    publish("..second", counting("sq_waves", "ta_busy"))
    metrics = exporter.wait_for(lambda m: m.sum("amdgpu_ta_busy_total") > 0)
    assert metrics.sum_by(RELOADS, "result") == {"success": 1, "failure": 0}


def test_a_bad_file_at_the_start_ends_the_daemon_with_its_cause(workspace):
    config = workspace.write("config.yaml", "counters:\n  window: 100\n")
    assert "config.yaml:2:" in workspace.run("serve", "--config.file", config, status=1).stderr
