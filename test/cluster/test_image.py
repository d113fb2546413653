"""What the Dockerfile's targets hold. test_cluster.py runs the demo target on a kubelet."""

import json

import images
from harness import CACHE
from rig import run
from serving import SERVE, assert_serves_counters

CONTENTS = "command -v wavemeter wavemeter-emu cc cmake; ls /opt/rocm/share/licenses"


def test_the_demo_counts_on_gfx1201_and_gfx942_with_its_own_rocr(demo_image):
    config = json.loads(images.buildah("inspect", "--type=image", demo_image))["OCIv1"]["config"]
    assert config["Cmd"] == ["serve"]
    with images.container(demo_image) as inside:
        log = assert_serves_counters([*inside, *config["Entrypoint"], *SERVE], {"gfx1201", "gfx942"})
    assert "amdgpu.ids" not in log


def test_a_rocr_from_the_node_is_used_in_place_of_the_images(demo_image):
    options = [f"--volume={CACHE}/rocr-6.3.3:/host/rocm:ro", "--env=WAVEMETER_ROCR_PATH=/host/rocm"]
    with images.container(demo_image, *options) as inside:
        run(*inside, "rm", "-r", "/opt/rocm")
        assert_serves_counters([*inside, "wavemeter-emu", "--", "wavemeter", *SERVE], {"gfx1201"})


def test_the_default_target_has_no_emulator_and_no_compiler(exporter_image):
    with images.container(exporter_image) as inside:
        program, *licences = run(*inside, "bash", "-c", CONTENTS).split()
        assert program == "/usr/bin/wavemeter"
        assert any(name.startswith("rocr-runtime") for name in licences) and not any("/" in name for name in licences)
        assert "not found" not in run(*inside, "sh", "-c", "ldd /usr/libexec/wavemeter/wavemeter-* /opt/rocm/lib/*")
