import os
import sys

import pytest

from brain.core import cpu_quota
from brain.core.tasks import usable_cores

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")

V2 = ("0::/system.slice/brain.service", "/", "cgroup2 cgroup2 rw,nsdelegate")
V2_CONTAINER = ("0::/", "/", "cgroup2 cgroup rw")
V1_CONTAINER = ("5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n0::/", "/docker/abc", "cgroup cgroup ro,cpu,cpuacct")
UNIT = "system.slice/brain.service/cpu.max"


@pytest.mark.parametrize(
    ("layout", "files", "cores"),
    [
        (V2, {UNIT: "max 100000"}, 8),
        (V2, {UNIT: "300000 100000"}, 3),
        (V2, {UNIT: "250000 100000"}, 2),
        (V2, {UNIT: "20000 100000"}, 1),
        (V2, {UNIT: "3200000 100000"}, 8),
        (V2, {UNIT: "600000 100000", "system.slice/cpu.max": "200000 50000"}, 4),
        (V2, {UNIT: ""}, 8),
        (V2, {}, 8),
        (V2_CONTAINER, {"cpu.max": "200000 100000"}, 2),
        (V1_CONTAINER, {"cpu.cfs_quota_us": "500000", "cpu.cfs_period_us": "100000"}, 5),
        (V1_CONTAINER, {"cpu.cfs_quota_us": "-1", "cpu.cfs_period_us": "100000"}, 8),
        (None, {}, 8),
    ],
)
def test_brain_uses_the_cores_that_its_affinity_and_its_quota_allow(tmp_path, monkeypatch, layout, files, cores):
    top = tmp_path / "control groups"
    if layout:
        membership, root, filesystem = layout
        mounted_at = str(top).replace(" ", r"\040")
        (tmp_path / "cgroup").write_text(membership + "\n")
        (tmp_path / "mountinfo").write_text(
            f"22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 {root} {mounted_at} rw shared:4 - {filesystem}\n"
        )
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text + "\n")
    monkeypatch.setattr(cpu_quota, "_SELF", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(8)))
    assert usable_cores() == cores
