import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from brain import bundle

FOLDER = Path("/cache/key/_internal")


@pytest.fixture
def environment():
    with mock.patch.dict(os.environ, clear=True):
        yield os.environ


@pytest.mark.parametrize(("own", "left"), [("", {}), (":/opt/cuda/lib", {"LD_LIBRARY_PATH": "/opt/cuda/lib"})])
def test_children_get_the_operators_library_path_and_nothing_of_the_bundles(environment, tmp_path, own, left):
    lock = os.open(tmp_path, os.O_RDONLY)
    os.set_inheritable(lock, True)
    environment.clear()
    environment |= {"LD_LIBRARY_PATH": f"{FOLDER}{own}", "LD_LIBRARY_PATH_ORIG": own[1:], "_PYI_ARCHIVE_FILE": "x"}
    environment |= {"_BRAIN_BUNDLE_LOCK": str(lock), "BRAIN_EXECUTABLE": "/opt/brain"}
    bundle.hide_from_children(FOLDER)
    assert dict(environment) == left | {"BRAIN_EXECUTABLE": "/opt/brain"} and not os.get_inheritable(lock)
    os.close(lock)


def test_the_operators_certificates_beat_the_boxs_and_those_beat_the_bundled(environment, tmp_path, monkeypatch):
    monkeypatch.setattr(bundle, "_openssl_finds_certificates", lambda: False)
    monkeypatch.setattr(bundle, "_CERTIFICATES", [str(tmp_path / "box.pem")])

    def chosen(**settings):
        environment.clear()
        environment.update(settings)
        bundle.supply_what_the_box_lacks(FOLDER)
        return environment.get("SSL_CERT_FILE")

    assert chosen() == f"{FOLDER}/certifi/cacert.pem"
    (tmp_path / "box.pem").write_text("a certificate")
    assert chosen() == str(tmp_path / "box.pem")
    assert chosen(SSL_CERT_FILE="/mine.pem") == "/mine.pem" and chosen(SSL_CERT_DIR="/mine") is None


def test_outside_the_binary_the_version_is_one_line():
    assert len(subprocess.check_output([sys.executable, "-m", "brain", "--version"]).splitlines()) == 1
