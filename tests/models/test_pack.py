"""Carrying models across an air gap."""

import asyncio
import hashlib
import io
import json
import os
import shutil
import struct
import subprocess
import tarfile
from pathlib import Path

import pytest

from brain.core.config import DEFAULT_ENCODER, DEFAULT_MODEL, FALLBACK_MODEL, Config, ModelConfig, ReaderConfig
from brain.core.errors import ModelError, ModelMissing
from brain.core.home import Home
from brain.core.ports import no_progress
from brain.core.unpacked import with_unpacked
from brain.models.library import Library
from brain.models.pack import Packer
from brain.models.unpack import unpack
from tests.models.test_library import WEIGHTS, ModelHub
from tests.support.loopback import closed_port_url
from tests.support.process import Command

ENCODER = {"tokenizer.json": b"{}", "onnx/model_quantized.onnx": b"graph"}
GGUF = "acme--model/m.gguf"


@pytest.fixture
async def hub():
    async with ModelHub() as server:
        server.repos[DEFAULT_ENCODER] = ENCODER | {"LICENSE": b"\xef\xbb\xbfDo as you like.", "README.md": b"By Acme."}
        server.card = {"license": "mit"}
        yield server


@pytest.fixture
def near(home, hub):
    return Command(home, HF_ENDPOINT=hub.url)


@pytest.fixture
def far(tmp_path, hub):
    return Command(Home(tmp_path / "far/home", tmp_path / "far/cache/models"), HF_ENDPOINT=hub.url)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def packed(folder, files=None, model="acme/model"):
    write(folder / "near", files or {GGUF: b"weights" * 200})
    packer = Packer(Library(folder / "near", True, folder), folder, no_progress)
    packer.pack([("main", ModelConfig(model=model))], folder / "pack.tar")
    return folder / "pack.tar"


def repacked(pack, *added, change=lambda name, content: content):
    with tarfile.open(pack) as old:
        members = [(each, change(each.name, old.extractfile(each).read())) for each in old]
    with tarfile.open(pack, "w") as new:
        for member, content in [*members, *added]:
            if content is not None:
                member.size = len(content)
                new.addfile(member, io.BytesIO(content))


def member(name, kind=tarfile.REGTYPE, content=b"", **fields):
    made = tarfile.TarInfo(name)
    made.type = kind
    for key, value in fields.items():
        setattr(made, key, value)
    return made, content


def is_refused(pack, complaint):
    before = everything_in(pack.parent)
    with pytest.raises(ModelError, match=complaint):
        unpack(pack, pack.parent / "far/models", no_progress)
    return everything_in(pack.parent) == before


async def test_a_pack_pulls_what_is_missing_and_the_far_box_never_asks_the_hub(near, far, hub, tmp_path):
    pack = tmp_path / "models.tar"
    rows = (await near("models", "pack", pack, "--json")).objects
    assert [(row["role"], row["state"], row["licence"]) for row in rows] == [
        ("main", "packed", "mit"),
        ("encoder", "packed", "mit"),
        ("reader", "left out", None),
    ]
    assert (rows[0]["model"], rows[0]["sha256"]) == (FALLBACK_MODEL, hashlib.sha256(b"fallback").hexdigest())

    hub.asked.clear()
    assert [row["state"] for row in (await far("models", "unpack", pack, "--json")).objects] == ["installed"] * 2
    main, encoder, _ = (await far("models", "list", "--json")).objects
    assert f"the hub refused {DEFAULT_MODEL}" in main["note"] and Path(main["path"]).read_bytes() == b"fallback"
    terms = Path(encoder["path"], "LICENSE.txt").read_text()
    assert "Licence: mit" in terms and "\nDo as you like." in terms and "By Acme." in terms

    library = Library(far.home.models, False, far.home.path, hub.url)
    assert (await asyncio.to_thread(library.model, ModelConfig(), no_progress)).name == FALLBACK_MODEL
    with pytest.raises(ModelMissing, match=r"tinyroberta.*gets its models from packs"):
        await asyncio.to_thread(library.encoder, ReaderConfig(), no_progress)
    assert hub.asked == [] and not far.home.path.exists()

    hub.repos[ReaderConfig().model] = ENCODER
    assert (await far("models", "pull", "--json")).objects[2]["state"] == "on disk"


async def test_with_no_hub_the_same_pack_is_made_from_disk_and_common_tools_can_check_it(near, tmp_path):
    assert (await near("models", "pack", "first.tar")).code == 0
    near.configure("[models.reader]\nenabled = false")
    result = await near("models", "pack", "second.tar", HF_ENDPOINT=closed_port_url())
    assert (
        "licence mit" in result.out and (tmp_path / "first.tar").read_bytes() == (tmp_path / "second.tar").read_bytes()
    )
    (tmp_path / "by hand").mkdir()
    subprocess.run("tar xf ../second.tar && sha256sum -c SHA256SUMS", shell=True, cwd=tmp_path / "by hand", check=True)

    for record in near.home.models.rglob("licence.json"):  # as an earlier Brain left them
        record.unlink()
    rows = (await near("models", "pack", "second.tar", "--json", HF_ENDPOINT=closed_port_url())).objects
    assert [row["licence"] for row in rows] == ["apache-2.0"] * 2


async def test_every_role_is_packed_a_path_too_and_what_a_server_holds_is_named(near, far, hub, tmp_path):
    licence = struct.pack("<Q15sIQ6s", 15, b"general.license", 8, 6, b"llama3")
    parts = {f"Größe-0000{n}-of-00002.gguf": b"GGUF" + licence * (n == 1) for n in (1, 2)}
    write(tmp_path / "mine", parts | {"LICENSE": b"Ours.", "other.gguf": b"not in use", "notes.txt": b"private"})
    write(tmp_path / "encoder", ENCODER)
    hub.repos["acme/late"] = {"l.gguf": b"late"}
    settings = (
        f'[models.main]\nmodel = "{tmp_path}/mine/Größe-00001-of-00002.gguf"\n'
        f'[models.encoder]\nmodel = "{tmp_path}/encoder"\n[models.reader]\nenabled = false\n'
        '[models.triage]\nmodel = "acme/model"\nfallback.model = "acme/late"\n'
        '[[agents]]\nname = "Ada"\nmodel = { model = "acme/model", file = "m-Q8_0.gguf" }\n'
        f'[[agents]]\nname = "Bo"\nmodel = {{ provider = "ollama", model = "big", url = "{hub.url}" }}\n'
    )
    near.configure(settings)
    assert (await near("agents", "set", "Cy", "--model", "acme/late")).code == 0
    result = await near("models", "pack", "models.tar", "--json")
    rows = {row["role"]: row for row in result.objects}
    assert list(rows) == ["main", "encoder", "triage", "triage fallback", "agent Ada", "agent Cy", "agent Bo"]
    assert (rows["agent Bo"]["state"], rows["agent Bo"]["note"]) == ("left out", f"The server at {hub.url} holds it.")
    assert (rows["main"]["licence"], rows["encoder"]["licence"]) == ("llama3", None) and "not known" in result.err
    content = (tmp_path / "models.tar").read_bytes()
    assert b"Ours." in content and b"private" not in content and b"not in use" not in content

    shutil.rmtree(tmp_path / "mine")
    shutil.rmtree(tmp_path / "encoder")
    assert (await far("models", "unpack", tmp_path / "models.tar")).code == 0
    with_no_settings = (await far("models", "list", "--json")).objects
    assert [row["state"] for row in with_no_settings[:2]] == ["on disk"] * 2
    far.configure(settings)
    listed = {row["role"]: row for row in (await far("models", "list", "--json")).objects}
    main, encoder, triage, ada = (listed[role] for role in ("main", "encoder", "triage", "Ada"))
    assert {path.name for path in Path(main["path"]).parent.glob("*.gguf")} == set(parts)
    assert [Path(each["path"]).read_bytes() for each in (triage, ada)] == [WEIGHTS, b"other"]

    unset, library = with_unpacked(Config(), far.home).models, Library(far.home.models, False, far.home.path)
    assert (str(library.find_model(unset.main).path), unset.triage) == (main["path"], None)
    assert str(library.find_encoder(unset.encoder).path) == encoder["path"]
    named = Config.model_validate({"models": {"main": {"model": DEFAULT_MODEL}}})
    assert with_unpacked(named, far.home).models.main == named.models.main


def test_a_later_pack_takes_over_and_the_earlier_ones_models_stay(tmp_path):
    home = Home(tmp_path / "home", tmp_path / "far")
    unpack(packed(tmp_path), home.models, no_progress)
    unpack(packed(tmp_path, {"acme--newer/n.gguf": b"newer"}, "acme/newer"), home.models, no_progress)
    assert with_unpacked(Config(), home).models.main.model == "acme/newer"
    library = Library(home.models, True, home.path)
    (installed := library.find_model(ModelConfig(model="acme/model"))).path.write_bytes(b"bit rot")
    assert library.discard_damaged(installed, no_progress) == ["m.gguf"]


def test_a_damaged_model_is_not_packed_and_no_other_file_is_written_over(tmp_path):
    whole = packed(tmp_path).read_bytes()
    with pytest.raises(ModelError, match=r"m\.gguf no longer matches its checksum"):
        packed(tmp_path, {"acme--model/SHA256SUMS": f"{'0' * 64}  m.gguf\r\n".encode()})
    assert (tmp_path / "pack.tar").read_bytes() == whole and not list(tmp_path.glob(".*"))
    (tmp_path / "pack.tar").write_bytes(b"my thesis")
    with pytest.raises(ModelError, match="exists and is not a pack"):
        packed(tmp_path)


def test_a_pack_that_is_cut_or_changed_anywhere_is_refused(tmp_path):
    whole = (pack := packed(tmp_path)).read_bytes()
    cut = (whole[:length] for length in (*range(0, len(whole), 256), len(whole) - 1))
    places = (at for at in range(0, len(whole), 13) if at % 512 != 155)  # the blank after a header's checksum
    changed = (whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in places)
    for content in (*cut, *changed, whole + b"more", whole + whole):
        pack.write_bytes(content)
        assert is_refused(pack, "nothing was installed")


@pytest.mark.parametrize(
    ("added", "complaint"),
    [
        ([member("../escaped")], "could lead outside"),
        ([member("acme--model/../../../escaped")], "could lead outside"),
        ([member("acme--model\\..\\escaped")], "could lead outside"),
        ([member("acme--model/\x1b[2Jx")], "could lead outside"),
        ([member("acme--model/link", tarfile.SYMTYPE, linkname="../..")], "is a link"),
        ([member("acme--model/link", tarfile.LNKTYPE, linkname=GGUF)], "is a link"),
        ([member("acme--model/pipe", tarfile.FIFOTYPE)], "no plain file"),
        ([member("unpacked.json")], "no part of a pack"),
        ([member("acme--model/stowaway")], "not as its manifest lists it"),
        ([member(GGUF)], "twice"),
        ([member(f"{GGUF}/within")], "both as a file and as a folder"),
        ([member(f"acme--model/{n}") for n in range(1000)], "over 1,000 files"),
        ([member("fallback.json", content=bytes(2**20 + 1))], "over 1,048,576 bytes"),
        ([member("acme--model/x", pax_headers={"comment": "x" * 2**21})], "is damaged"),
        ([member("acme--model/x", pax_headers={"size": str(2**50)})], "cut short"),
    ],
)
def test_a_pack_that_holds_what_none_should_is_refused(tmp_path, added, complaint):
    repacked(pack := packed(tmp_path), *added)
    assert is_refused(pack, complaint)


def test_an_absolute_path_a_compressed_file_and_a_missing_one_are_refused(tmp_path):
    repacked(pack := packed(tmp_path), member(str(tmp_path / "escaped")))
    assert is_refused(pack, "could lead outside")
    tarfile.open(pack, "w:gz").close()
    assert is_refused(pack, "decompress it first") and is_refused(tmp_path / "absent.tar", "There is no file")
    repacked(pack := packed(tmp_path / "again"), change=lambda name, content: None if name == GGUF else content)
    assert is_refused(pack, "m.gguf is not as its manifest lists it")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (f'"path": "{GGUF}"', '"path": "../outside.gguf"', "lacks the files of a model"),
        ('"format": 1', '"format": 2', "made by a newer Brain"),
        ('"models"', '"modles"', "cannot be read"),
    ],
)
def test_a_manifest_is_checked_even_if_its_checksum_is_right(tmp_path, old, new, complaint):
    sums = []

    def change(name, content):
        if name != "manifest.json":
            return content.replace(*sums) if sums else content
        changed = content.replace(old.encode(), new.encode())
        sums.extend(hashlib.sha256(each).hexdigest().encode() for each in (content, changed))
        return changed

    repacked(pack := packed(tmp_path), change=change)
    assert is_refused(pack, complaint)


def test_a_pack_too_large_for_the_disk_is_refused(tmp_path, monkeypatch):
    pack, usage = packed(tmp_path), shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
    assert is_refused(pack, "MB are free")


@pytest.mark.parametrize("failing", range(1, 6))
def test_a_fault_while_installing_puts_back_what_was_there(tmp_path, monkeypatch, failing):
    folder, moves, replace = tmp_path / "far/models", [], Path.replace
    unpack(packed(tmp_path), folder, no_progress)
    pack = packed(tmp_path, {GGUF: b"newer"})

    def failing_once(source, target):
        if ".unpacking" not in str(target):
            moves.append(target)
            if len(moves) == failing:
                raise OSError(5, os.strerror(5))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing_once)
    assert is_refused(pack, "nothing was installed")
    write(folder, {".unpacking/new/left by a kill": b""})
    unpack(pack, folder, no_progress)
    assert (folder / GGUF).read_bytes() == b"newer" and not (folder / ".unpacking").exists()
    assert len(json.loads((folder / "unpacked.json").read_text())["models"]) == 1
