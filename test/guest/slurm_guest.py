"""A guest that runs Debian's Slurm on two emulated GPUs, with slurmd in the cgroup of a pod."""

import shutil
from pathlib import Path

from guest import Machine
from harness import BUILD, ROOT, program
from image import HERE, Image, Kernel, run, system_program

POD = "/kubepods/pod0d1e2f3a-4b5c-4d6e-8f70-8192a3b4c5d6/" + "c" * 64
NODE = "/tmp/node"

FILES = {
    "etc/passwd": "root:x:0:0::/:/bin/sh\nalice:x:1001:1001::/tmp:/bin/sh\nbob:x:1002:1002::/tmp:/bin/sh\n",
    "etc/group": "root:x:0:\nalice:x:1001:\nbob:x:1002:\n",
    "etc/hosts": "127.0.0.1 localhost node\n",
    # As a container runtime would start it: the pod's cgroup is all that it sees.
    "etc/slurm/in-pod": f"""#!/bin/sh -e
cd /sys/fs/cgroup
for name in $(echo {POD} | tr / ' '); do
  echo +cpuset +cpu +memory >cgroup.subtree_control
  mkdir $name
  cd $name
done
echo 0 >cgroup.procs
cd /
exec /opt/bin/unshare --cgroup --mount --propagation unchanged sh -ec '
  umount /sys/fs/cgroup
  mount -t cgroup2 cgroup2 /sys/fs/cgroup
  cd /sys/fs/cgroup
  mkdir -p system.slice/slurmd.service
  echo 0 >system.slice/slurmd.service/cgroup.procs
  for folder in . system.slice; do echo +cpuset +cpu +memory >$folder/cgroup.subtree_control; done
  cd /
  exec "$@"' sh "$@"
""",
    "etc/slurm/gres.conf": "Name=gpu File=/dev/dri/renderD[128-129]\n",
    "etc/slurm/cgroup.conf": "CgroupPlugin=cgroup/v2\nIgnoreSystemd=yes\n",
    "etc/slurm/slurm.conf": """
ClusterName=test
SlurmctldHost=node(127.0.0.1)
AuthType=auth/none
CredType=cred/none
MpiDefault=none
MailProg=/bin/true
StateSaveLocation=/tmp/slurmctld
SlurmdSpoolDir=/tmp/slurmd
SlurmdParameters=config_overrides
ReturnToService=2
MessageTimeout=90
BatchStartTimeout=120
SchedulerParameters=batch_sched_delay=0
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
GresTypes=gpu
Prolog=/usr/libexec/wavemeter/slurm-hook
Epilog=/etc/slurm/epilog
NodeName=node NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:2
PartitionName=gpu Nodes=node Default=YES
""",
}


def add_slurm(image, epilog):
    slurm = Path(run(HERE / "fetch-slurm").strip())
    libraries = [slurm / "usr/lib/x86_64-linux-gnu", slurm / "lib/x86_64-linux-gnu"]
    for folder in [*libraries, slurm / "usr/bin"]:
        shutil.copytree(folder, image.root / folder.relative_to(slurm), dirs_exist_ok=True)
    (image.root / "usr/sbin").mkdir()
    for name in ("slurmctld", "slurmd", "slurmstepd"):
        image.add_program(slurm / f"usr/sbin/{name}-wlm", "usr/sbin")
        (image.root / f"usr/sbin/{name}-wlm").rename(image.root / f"usr/sbin/{name}")
    for name, content in {**FILES, "etc/slurm/epilog": epilog}.items():
        (image.root / name).parent.mkdir(parents=True, exist_ok=True)
        (image.root / name).write_text(content)
    add_file(image, ROOT / "packaging/slurm-hook", "usr/libexec/wavemeter/slurm-hook")
    add_file(image, program("wavemeter"), "usr/bin/wavemeter")
    for name in ("libresolv.so.2", "libnss_files.so.2", "libsystemd.so.0"):
        image.add_program(f"/lib/x86_64-linux-gnu/{name}", "lib/x86_64-linux-gnu")


def add_emulator(image):
    """With Debian's ROCr, which sees an MI210."""
    for name in ("wavemeter-emu", "wavemeter-sampler"):
        image.add_program(program(name))
    (image.root / "opt/lib/wavemeter").mkdir(parents=True)
    image.add_program(BUILD / "lib/wavemeter/libwavemeter-emu-preload.so", "opt/lib/wavemeter")
    image.add_program("/lib/x86_64-linux-gnu/libhsa-runtime64.so.1", "lib/x86_64-linux-gnu")


def add_file(image, source, name):
    (image.root / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, image.root / name)


class SlurmGuest(Machine):
    def __init__(self, folder, epilog):
        image = Image(folder / "root")
        for path in (program("wavemeter"), system_program("setpriv"), system_program("unshare")):
            image.add_program(path)
        add_emulator(image)
        add_slurm(image, epilog)
        super().__init__(Kernel("6.1"), image, folder, self._prepare, qemu_flags=["-m", "1536"])

    def _prepare(self):
        self.run("hostname node && chmod 1777 /tmp && mkdir -p /dev/dri /dev/shm /var/run /var/log /tmp/slurmd && "
                 "mknod /dev/dri/renderD128 c 226 128 && mknod /dev/dri/renderD129 c 226 129")
        # Slurm resolves nothing on a machine whose only address is 127.0.0.1.
        self.run("ip address add 127.0.0.2/8 dev lo")
        self.run("export PATH=$PATH:/usr/bin:/usr/sbin")
