"""The log is JSON for programs, words for people, bounded, and no danger on a full disk."""

import json
import logging
import resource
import signal

import pytest

from brain.cli.logs import ToFile, ToStderr
from brain.control.vitals import _last_lines


@pytest.fixture
def path(tmp_path):
    return tmp_path / "brain.log"


def logger(*handlers):
    made = logging.Logger("brain.test")
    made.handlers = list(handlers)
    return made


def test_each_record_is_one_json_line_with_no_secret_and_reads_as_words_beside_old_lines(path):
    path.write_text('2026-01-02 03:04:05,678 WARNING An old line.\n{"time": 5}\n[1]\n')
    try:
        raise ValueError("xoxb-1234567890-abcdefgh")
    except ValueError:
        logger(ToFile(path)).exception("It \x1b[31mbroke:\n%s", "xapp-1-abcdefghij")
    record = json.loads(path.read_text().splitlines()[3])
    assert (record["level"], record["logger"], record["message"]) == ("error", "brain.test", "It broke:\n[secret]")
    shown = _last_lines(path, 100)
    assert shown[:3] == ["2026-01-02 03:04:05,678 WARNING An old line.", '{"time": 5}', "[1]"]
    assert shown[3].split(" ", 2)[2] == "ERROR It broke:" and shown[-1] == "ValueError: [secret]"


def test_two_files_hold_the_log_and_its_end_is_read_across_them(path):
    log = logger(ToFile(path, 1000))
    for number in range(100):
        log.warning("line %d", number)
    assert [(file.name, file.stat().st_size <= 1000) for file in sorted(path.parent.iterdir())] == [
        ("brain.log", True),
        ("brain.log.1", True),
    ]
    assert [int(line.split()[-1]) for line in _last_lines(path, 10)] == list(range(90, 100))


def test_a_full_disk_raises_nothing_tears_no_line_and_the_loss_is_counted(path, monkeypatch):
    with open("/dev/full", "wb", buffering=0) as full, monkeypatch.context() as patch:  # noqa: PTH123
        patch.setattr("sys.stderr", type("Full", (), {"write": lambda _, text: full.write(text.encode())})())
        log = logger(ToStderr(), ToFile(path))
        log.warning("before")
        limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + 10, limits[1]))
        try:
            log.warning("lost")
            log.warning("lost too")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
        log.warning("after")
    records = list(map(json.loads, path.read_text().splitlines()))
    assert [(record["message"], record.get("lost")) for record in records] == [("before", None), ("after", 2)]
