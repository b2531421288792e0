"""The real launcher, in front of a small bundle."""

import os
import platform
import random
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE

import pytest

from tests.support.packaging import LOADER, bare_box, can_isolate, script

pytestmark = pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="not x86-64 Linux")
isolated = pytest.mark.skipif(not can_isolate(), reason="bubblewrap cannot make namespaces here")
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")

BULK = random.Random(1).randbytes(2_000_000)
PROGRAM = """#!/bin/sh
here=${0%/*}
case $1 in
  where) echo "$here" ;;
  echo) shift; printf '%s|' "$BRAIN_EXECUTABLE" "$@"; read -r line; echo "$line"; exit 7 ;;
  serve) trap 'exit 3' TERM; echo $$; read -r _; read -r word <"$here/link"; echo "$word" ;;
  *) read -r word <"$here/link"; echo "$word" ;;
esac
"""


@pytest.fixture(scope="module")
def launcher(tmp_path_factory):
    return script("onefile").compile_launcher(tmp_path_factory.mktemp("launcher") / "launcher")


@pytest.fixture
def build(launcher, tmp_path):
    def build(word="one", glibc=(2, 17)):
        folder = tmp_path / f"bundle-{word}"
        (folder / "lib" / "empty").mkdir(parents=True)
        (folder / "lib" / "a wörd").write_text(f"{word}\n")
        (folder / "lib" / "bulk").write_bytes(BULK)
        (folder / "link").symlink_to("lib/a wörd")
        (folder / "brain").write_text(PROGRAM)
        (folder / "brain").chmod(0o755)
        script("onefile").write(launcher, folder, glibc, tmp_path / word)
        return tmp_path / word

    return build


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def run(cache):
    def run(*command, env=None, **options):
        env = {"BRAIN_CACHE": cache} if env is None else env
        return subprocess.run(command, env=env, capture_output=True, text=True, **options)

    return run


def said(done):
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def refusal(done):
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1), done
    return done.stderr


def contents(folder):
    files = (path for path in folder.rglob("*") if path.name != ".whole")
    return {path.relative_to(folder): (path.is_symlink(), path.is_file() and path.read_bytes()) for path in files}


def versions(cache):
    return sorted(path.read_text().strip() for path in cache.glob("*/*/link"))


def with_mounts(*mounts):
    return [shutil.which("bwrap"), "--unshare-user", "--dev-bind", "/", "/", *map(str, mounts)]


@contextmanager
def serving(binary, cache):
    with subprocess.Popen([binary, "serve"], env={"BRAIN_CACHE": cache}, stdin=PIPE, stdout=PIPE, text=True) as service:
        assert int(service.stdout.readline()) == service.pid
        yield service


def test_it_unpacks_once(build, run, tmp_path):
    binary = build()
    folder = Path(said(run(binary, "where")))
    assert contents(folder) == contents(tmp_path / "bundle-one")
    before = {path: path.lstat().st_ctime_ns for path in folder.rglob("*")}
    assert said(run(shutil.copy(binary, tmp_path / "renamed"), "where")) == str(folder)
    assert {path: path.lstat().st_ctime_ns for path in folder.rglob("*")} == before


def test_arguments_input_the_exit_code_and_the_files_own_path_pass_through(build, run, tmp_path):
    binary = build()
    (tmp_path / "alias").symlink_to(binary)
    done = run("./alias", "echo", "two words", "", input="typed\n", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (7, f"{binary}|two words||typed\n")


def test_a_signal_reaches_brain_itself(build, cache):
    with serving(build(), cache) as service:
        service.terminate()
        assert service.wait() == 3


def test_many_first_runs_at_once_all_work(build, cache, tmp_path):
    binary = build()
    runs = [subprocess.Popen([binary], env={"BRAIN_CACHE": cache}, stdout=PIPE, stderr=PIPE) for _ in range(12)]
    assert {each.communicate() for each in runs} == {(b"one\n", b"")}
    (folder,) = cache.glob("*/*")
    assert contents(folder) == contents(tmp_path / "bundle-one")


def test_a_first_run_that_was_killed_half_way_is_finished_by_the_next(build, run, cache, tmp_path):
    binary = build()
    killed = run(binary, cwd=tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)))
    assert killed.returncode == -signal.SIGXFSZ and list(cache.glob("*/*/brain"))
    assert contents(Path(said(run(binary, "where")))) == contents(tmp_path / "bundle-one")


def overwrite(folder):
    later = (folder / ".whole").stat().st_mtime + 1
    (folder / "lib/bulk").write_bytes(bytes(len(BULK)))
    os.utime(folder / "lib/bulk", (later, later))


def cut_the_power(folder):
    (folder / "lib/bulk").write_bytes(bytes(len(BULK)))
    (folder / ".whole").unlink()


@pytest.mark.parametrize(
    "harm",
    [
        lambda folder: (folder / "lib/bulk").unlink(),
        lambda folder: (folder / "link").unlink(),
        lambda folder: (folder / "lib/bulk").write_bytes(b"short"),
        lambda folder: (folder / "brain").chmod(0o600),
        lambda folder: shutil.rmtree(folder / "lib"),
        lambda folder: shutil.rmtree(folder.parent),
        overwrite,
        cut_the_power,
    ],
)
def test_a_harmed_cache_is_mended_even_under_a_running_service(build, run, cache, tmp_path, harm):
    binary = build()
    with serving(binary, cache) as service:
        (folder,) = cache.glob("*/*")
        harm(folder)
        assert said(run(binary)) == "one"
        assert contents(folder) == contents(tmp_path / "bundle-one")
        assert service.communicate("\n")[0] == "one\n"


def test_old_versions_go_but_for_the_last_and_any_that_runs(build, run, cache):
    with serving(build("a"), cache) as service:
        (own,) = cache.iterdir()
        (own / "notes").mkdir()
        for word in "bcd":
            assert said(run(build(word))) == word
        assert versions(cache) == ["a", "c", "d"]
        assert service.communicate("\n")[0] == "a\n"
    said(run(build("e")))
    assert versions(cache) == ["d", "e"] and (own / "notes").exists()


@pytest.mark.parametrize("where", ["cut short", "in a file", "in the index", "in the trailer"])
def test_a_damaged_copy_says_so_and_spoils_nothing_for_a_sound_one(build, run, tmp_path, where):
    binary, copy = build(), tmp_path / "copy"
    data = bytearray(binary.read_bytes())
    if where == "cut short":
        del data[-1000:]
    else:
        data[{"in a file": -100_000, "in the index": -100, "in the trailer": -20}[where]] ^= 1
    copy.write_bytes(data)
    copy.chmod(0o755)
    assert refusal(run(copy)) == f"{copy} is damaged or incomplete; copy it again.\n"
    assert contents(Path(said(run(binary, "where")))) == contents(tmp_path / "bundle-one")


def test_the_cache_follows_the_environment(build, run, tmp_path):
    binary, env = build(), {}
    for name, value, expected in [
        ("HOME", tmp_path, ".cache/brain/program"),
        ("XDG_CACHE_HOME", "not/absolute", ".cache/brain/program"),
        ("XDG_CACHE_HOME", tmp_path / "xdg", "xdg/brain/program"),
        ("BRAIN_CACHE", "", "xdg/brain/program"),
        ("BRAIN_CACHE", "near/by/", f"near/by/brain-{os.geteuid()}"),
        ("BRAIN_CACHE", "~/mine", f"mine/brain-{os.geteuid()}"),
    ]:
        env[name] = value
        assert Path(said(run(binary, "where", env=env, cwd=tmp_path))).parent == tmp_path / expected


@isolated
def test_with_no_environment_it_uses_the_accounts_home_or_else_a_temporary_folder(build, run, tmp_path):
    mounts = ("--uid", 1234, "--ro-bind", build(), "/brain", "--ro-bind", "/bin/sh", "/bin/sh", "--dir", "/home/kim")
    assert said(run(*bare_box(*mounts), "/brain", "where")).startswith("/var/tmp/brain-1234/")
    (tmp_path / "passwd").write_text("root:x:0:0::/root:/bin/sh\nkim:x:1234:1234::/home/kim:/bin/sh\n")
    box = bare_box(*mounts, "--ro-bind", tmp_path / "passwd", "/etc/passwd")
    assert said(run(*box, "/brain", "where")).startswith("/home/kim/.cache/brain/program/")
    assert said(run(*box, "--remount-ro", "/", "/brain", "where")).startswith("/tmp/brain-1234/")


@isolated
def test_a_cache_that_is_read_only_or_full_is_explained(build, run, cache):
    binary = build()
    cache.mkdir()
    assert "(Read-only file system); set BRAIN_CACHE" in refusal(run(*with_mounts("--ro-bind", cache, cache), binary))
    small = with_mounts("--size", 10**6, "--tmpfs", cache)
    assert "too full, and Brain needs 3 MB); set BRAIN_CACHE" in refusal(run(*small, binary))
    said(run(binary))
    assert said(run(*with_mounts("--ro-bind", cache, cache), binary)) == "one"


@isolated
def test_an_old_version_makes_room_for_the_new_on_a_full_disk(build, run, cache):
    cache.mkdir()
    small = with_mounts("--size", 3 * 10**6, "--tmpfs", cache)
    assert said(run(*small, "/bin/sh", "-c", f"{build('a')} && {build('b')}")) == "a\nb"


@isolated
def test_a_noexec_cache_is_explained(build, run, cache):
    cache.mkdir()
    line = f"mount -t tmpfs -o noexec,mode=700 none {cache} && exec {build()}"
    done = run(shutil.which("unshare"), "--map-root-user", "--mount", "/bin/sh", "-c", line)
    assert "(its disk is mounted noexec); set BRAIN_CACHE" in refusal(done)


@pytest.mark.parametrize(
    ("loosen", "cause"),
    [
        (lambda own: own.chmod(0o777), "other users can write to"),
        (lambda own: own.chmod(0o1777), "other users can write to"),
        (lambda own: own.parent.chmod(0o777), "other users can write to"),
        pytest.param(lambda own: os.chown(own, 1234, 1234), "belongs to another user", marks=as_root),
        pytest.param(lambda own: os.chown(own.parent, 1234, 1234), "belongs to another user", marks=as_root),
        pytest.param(lambda own: (os.chown(own, 0, 1234), own.chmod(0o770)), "other users can write", marks=as_root),
    ],
)
def test_nothing_is_run_from_a_cache_that_another_user_could_have_filled(build, run, cache, loosen, cause):
    binary = build()
    loosen(Path(said(run(binary, "where"))).parent)
    assert cause in refusal(run(binary))


def test_a_shared_folder_like_tmp_will_do_and_an_unsafe_default_is_passed_over(build, run, tmp_path):
    for name, mode in (("open", 0o777), ("tmp", 0o1777)):
        (tmp_path / name).mkdir()
        (tmp_path / name).chmod(mode)
    env = {"HOME": tmp_path / "open", "TMPDIR": tmp_path / "tmp"}
    assert Path(said(run(build(), "where", env=env))).parent == tmp_path / "tmp" / f"brain-{os.geteuid()}"
    assert not list((tmp_path / "open").iterdir())


def test_a_cache_that_no_library_path_could_name_is_explained(build, run, tmp_path):
    assert "cannot hold a colon" in refusal(run(build(), env={"BRAIN_CACHE": tmp_path / "a:b"}))


@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="qemu-user is not installed")
@pytest.mark.parametrize(
    ("cpu", "missing"),
    [("qemu64", "AVX2"), ("Nehalem", "AVX2"), ("max,-avx2", "AVX2"), ("max,-fma", "FMA"), ("max,-f16c", "F16C")],
)
def test_an_old_cpu_gets_a_plain_message_before_anything_is_unpacked(build, run, cache, cpu, missing):
    binary, qemu = build(), shutil.which("qemu-x86_64")
    assert refusal(run(qemu, "-cpu", cpu, binary)).startswith(f"This CPU has no {missing} instructions")
    assert not cache.exists()
    assert said(run(qemu, "-cpu", "max", binary)) == "one"


def test_too_old_a_glibc_gets_a_plain_message(build, run):
    here = os.confstr("CS_GNU_LIBC_VERSION")
    major, minor = map(int, here.split()[1].split(".")[:2])
    assert said(run(build("same", (major, minor)))) == "same"
    message = refusal(run(build("newer", (major, minor + 1))))
    assert f"has glibc {major}.{minor}, and this build of Brain needs {major}.{minor + 1} or later" in message


@isolated
def test_a_system_without_glibc_gets_a_plain_message(build, run):
    box = [shutil.which("bwrap"), "--unshare-all", "--ro-bind", build(), "/brain"]
    assert LOADER.exists() and refusal(run(*box, "/brain")).startswith("This system has no glibc")
