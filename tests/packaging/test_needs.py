import platform
import subprocess
import sys

import pytest

from tests.support.packaging import script

pytestmark = pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="not x86-64 Linux")


def library(path, calls, *flags):
    source = f"void {calls}(void); void call(void) {{ {calls}(); }}"
    command = ["cc", "-w", "-fno-builtin", "-shared", "-fPIC", "-o", path, "-x", "c", "-", *flags]
    subprocess.run(command, input=source, text=True, check=True)


def test_the_oldest_glibc_is_the_newest_that_any_bundled_file_asks_for(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "notes.txt").write_text("GLIBC_9.99")
    library(tmp_path / "old.so", "pipe2")  # 2.9, which is not later than 2.25
    library(tmp_path / "deep" / "new.so", "getrandom")
    library(tmp_path / "packer.so", "inflate", "-lz")
    needs = script("needs").needs_of(tmp_path)
    assert (needs.glibc, needs.because_of, needs.libraries) == ((2, 25), ["new.so"], ["libz.so.1"])
    (tmp_path / "libz.so.1").symlink_to("old.so")
    assert script("needs").needs_of(tmp_path).libraries == []
    (tmp_path / "packer.so").rename(tmp_path / "program")
    assert script("needs").needs_of(tmp_path).libraries == ["libz.so.1"]
