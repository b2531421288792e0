"""Downloads from the model hub. The hub's own client starts over after an interruption, so this resumes."""

import hashlib
import logging
import os
import shutil
import time
from functools import cache
from pathlib import Path

import httpx2
from huggingface_hub import HfApi, get_hf_file_metadata, get_session, hf_hub_url, set_client_factory
from huggingface_hub.constants import ENDPOINT
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from brain.core.errors import ModelError
from brain.core.network import configured_proxy
from brain.core.ports import OnProgress, Progress
from brain.core.text import decode
from brain.models.licences import MAX_TEXT_BYTES, MOST_TEXTS, TERMS, Licence

_TRIES = 4
_CHUNK = 1 << 18
_CONNECT_SECONDS = 10.0
_LICENCE_SECONDS = 5.0

logging.getLogger("huggingface_hub").setLevel(logging.ERROR)


class HubRefused(ModelError):
    """The hub does not have the model, or will not give it. Not a passing fault."""


class Hub:
    def __init__(self, endpoint: str | None = None) -> None:
        self._endpoint = endpoint
        self._patience = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT", 30))
        if proxy := configured_proxy(endpoint or ENDPOINT):
            _go_through(proxy)

    def files(self, repo: str) -> list[str]:
        try:
            info = HfApi(self._endpoint).model_info(repo, timeout=self._patience)
        except (OSError, httpx2.HTTPError) as error:
            raise _explained(error, repo) from error
        return [sibling.rfilename for sibling in info.siblings or []]

    def licence(self, repo: str) -> Licence:
        try:
            info = HfApi(self._endpoint).model_info(repo, timeout=_LICENCE_SECONDS)
            names = [each.rfilename for each in info.siblings or [] if TERMS.fullmatch(each.rfilename)]
            texts = {name: text for name in names[:MOST_TEXTS] if (text := self._text(repo, name))}
        except (OSError, ValueError, httpx2.HTTPError) as error:
            raise _explained(error, repo) from error
        card = info.card_data.to_dict() if info.card_data else {}  # type: ignore[no-untyped-call]
        tagged = [tag.removeprefix("license:") for tag in info.tags or [] if tag.startswith("license:")]
        name, link = card.get("license_name") or card.get("license") or tagged, card.get("license_link")
        name = ", ".join(map(str, name)) if isinstance(name, list) else str(name)
        return Licence(name=name or None, link=str(link) if link else None, texts=texts)

    def download(self, repo: str, name: str, target: Path, on_progress: OnProgress) -> None:
        """`target` appears only once the whole file has matched the hub's checksum."""
        try:
            url = hf_hub_url(repo, name, endpoint=self._endpoint)
            remote = get_hf_file_metadata(url, timeout=self._patience, endpoint=self._endpoint)
            checksum, size = remote.etag or "", remote.size
            if len(checksum) not in (40, 64) or not checksum.isalnum() or size is None:
                raise ModelError(f"The hub gave no checksum for {name} of {repo}; check HF_ENDPOINT and any proxy.")
            target.parent.mkdir(parents=True, exist_ok=True)
            partial = target.with_name(f"{target.name}.{checksum[:12]}.partial")
            partial.touch()
            if size - partial.stat().st_size > shutil.disk_usage(target.parent).free:
                raise ModelError(f"{name} needs {size / 1e9:.1f} GB in {target.parent}; free some, and pull again.")
            self._fill(url, partial, size, f"Downloading {repo.rpartition('/')[2]}/{name}", on_progress)
        except (OSError, httpx2.HTTPError) as error:
            raise _explained(error, repo) from error
        if _checksum_like(checksum, partial) != checksum:
            partial.unlink()
            raise ModelError(f"{name} of {repo} did not match its checksum and was discarded; pull it again.")
        partial.replace(target)

    def _text(self, repo: str, name: str) -> str:
        url, headers = hf_hub_url(repo, name, endpoint=self._endpoint), build_hf_headers()
        with get_session().stream("GET", url, headers=headers, timeout=_LICENCE_SECONDS, follow_redirects=True) as got:
            return decode(next(got.iter_bytes(MAX_TEXT_BYTES), b"")) if got.is_success else ""

    def _fill(self, url: str, partial: Path, size: int, label: str, on_progress: OnProgress) -> None:
        failures = 0
        while (have := partial.stat().st_size) < size:
            try:
                self._append(url, partial, have, Progress(label, have, size, "bytes"), on_progress)
                if partial.stat().st_size <= have:
                    raise httpx2.ReadError("the hub sent nothing")
            except httpx2.TransportError:
                failures = 0 if partial.stat().st_size > have else failures + 1
                if failures >= _TRIES:
                    raise
                time.sleep(failures)

    def _append(self, url: str, partial: Path, have: int, progress: Progress, on_progress: OnProgress) -> None:
        headers = build_hf_headers() | {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
        timeout = httpx2.Timeout(self._patience, connect=_CONNECT_SECONDS)
        with get_session().stream("GET", url, headers=headers, timeout=timeout, follow_redirects=True) as response:
            response.raise_for_status()
            with partial.open("ab" if response.status_code == 206 else "wb") as file:
                for chunk in response.iter_bytes(_CHUNK):
                    file.write(chunk)
                    on_progress(Progress(progress.what, file.tell(), progress.total, progress.unit))


@cache
def _go_through(proxy: str) -> None:
    hooks = get_session().event_hooks
    set_client_factory(lambda: httpx2.Client(proxy=proxy, event_hooks=hooks, follow_redirects=True, timeout=None))


def _checksum_like(expected: str, path: Path) -> str:
    """The hub names large files by their SHA-256, and small ones by their git object id."""
    digest = hashlib.sha256() if len(expected) == 64 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest()


def _explained(error: Exception, repo: str) -> ModelError:
    if isinstance(error, HfHubHTTPError | httpx2.HTTPStatusError):
        status = error.response.status_code
        if status in (403, 404):
            return HubRefused(f"The model hub refused {repo} (HTTP {status}); check its name, or choose another model.")
        if status == 401:
            return ModelError(f"The model hub wants a login for {repo} (HTTP 401); check its name, and HF_TOKEN.")
        return ModelError(f"The model hub failed while sending {repo} (HTTP {status}); pull again to resume.")
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return ModelError(f"The model hub's certificate is not trusted, so {repo} was not pulled; set network.ca_file.")
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
        return ModelError(f"Could not write {repo} to disk ({error.strerror}); mend that, and pull again to resume.")
    return ModelError(f"Could not reach the model hub for {repo}; check the network, and pull again to resume.")
