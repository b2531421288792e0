"""Real mail servers on loopback, behind a throwaway CA: Dovecot for IMAP, and aiosmtpd for SMTP.

    async def test_it(rig, post_office):                      # import the fixtures `post_office` and `mail_servers`
        box = post_office.mailbox(rig, allow=["example.org"])  # before the rig is started
        ...
        assert post_office.sent[0].message["Subject"] == "Hello"

Run as a module, this serves until it is ended, and writes where to the file that BRAIN_TEST_MAIL is to name.
"""

import asyncio
import email.policy
import grp
import imaplib
import json
import logging
import os
import pwd
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from email.message import EmailMessage
from email.utils import formatdate
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.loopback import until
from tests.support.network import Authority

PASSWORD = "c0rrect-horse'battery"
DOMAIN = "brain.example"

_DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/dovecot.log
protocols = imap
listen = 127.0.0.1
ssl = required
ssl_cert = <{folder}/ca/server.pem
ssl_key = <{folder}/ca/server.pem
auth_mechanisms = plain login
auth_failure_delay = 0
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:{folder}/mail/%u
mail_fsync = never
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {imap}
  }}
  inet_listener imaps {{
    port = {imaps}
  }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def find_dovecot():
    return shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}:/usr/sbin")


class _Handler:
    """What a recipient's name begins with chooses the server's behaviour. Each mail that it takes is a file."""

    def __init__(self, folder):
        self._folder, self._put_off = folder, set()
        folder.mkdir()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if server.transport.get_extra_info("ssl_object") and not session.authenticated:
            return "530 Log in first"
        if address.startswith("unknown"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        first = envelope.rcpt_tos[0]
        if first.startswith("spam"):
            return "554 Rejected"
        if first.startswith("later") and (envelope.mail_from, first) not in self._put_off:
            self._put_off.add((envelope.mail_from, first))
            return "451 Try again"
        taken = {"recipients": envelope.rcpt_tos, "data": envelope.content.decode("latin-1")}
        (written := self._folder / uuid.uuid4().hex).write_text(json.dumps(taken))
        written.rename(self._folder / f"{envelope.mail_from}.{time.time_ns()}.json")
        if first.startswith("dropped"):
            server.transport.abort()
        if first.startswith("silent"):
            await asyncio.sleep(600)
        return "250 OK"


def _authenticate(server, session, envelope, mechanism, login):
    return AuthResult(success=login.password == PASSWORD.encode(), handled=False)


@contextmanager
def _smtp(handler, **options):
    controller = Controller(handler, "127.0.0.1", free_port(), ready_timeout=60, server_hostname="localhost", **options)
    controller.start()
    try:
        yield controller.port
    finally:
        controller.stop()


@contextmanager
def _dovecot(folder):
    """With a config of its own. Dovecot serves no mail as root."""
    user = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
    ports = {"imap": free_port(), "imaps": free_port()}
    folder.chmod(0o755)
    (folder / "mail").mkdir()
    os.chown(folder / "mail", user.pw_uid, user.pw_gid)
    names = {"user": user.pw_name, "group": grp.getgrgid(user.pw_gid).gr_name, "password": PASSWORD}
    (folder / "dovecot.conf").write_text(_DOVECOT.format(folder=folder, **ports, **names))
    with subprocess.Popen([find_dovecot(), "-F", "-c", folder / "dovecot.conf"]) as process:
        try:
            while True:
                assert process.poll() is None, "Dovecot did not start."
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", ports["imap"])):
                        break
                time.sleep(0.05)
            yield ports
        finally:
            process.terminate()


@contextmanager
def serving():
    """Gives the ports, and the folder that has the CA and the mail. Without Dovecot, there is only SMTP."""
    logging.getLogger("mail.log").setLevel(logging.ERROR)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mail-", ignore_cleanup_errors=True)))
        tls, handler = Authority(folder / "ca").serving, _Handler(folder / "sent")
        login = {"authenticator": _authenticate}
        found = {
            "folder": str(folder),
            "smtp": stack.enter_context(_smtp(handler, tls_context=tls, require_starttls=True, **login)),
            "smtps": stack.enter_context(_smtp(handler, ssl_context=tls, auth_require_tls=False, **login)),
            "plain": stack.enter_context(_smtp(handler)),
        }
        yield found | (stack.enter_context(_dovecot(folder)) if find_dovecot() else {})


@pytest.fixture(scope="session")
def mail_servers():
    if started := os.environ.get("BRAIN_TEST_MAIL"):
        found = json.loads(Path(started).read_text())
        assert "imaps" in found, "BRAIN_TEST_MAIL is set, and Dovecot is not running."
        yield found
    else:
        with serving() as found:
            yield found


@pytest.fixture
def post_office(mail_servers):
    return PostOffice(mail_servers)


@dataclass(frozen=True)
class Sent:
    recipients: list[str]
    data: bytes

    @property
    def message(self):
        return email.message_from_bytes(self.data, policy=email.policy.default)

    @property
    def text(self):
        return self.message.get_content().replace("\r\n", "\n").removesuffix("\n")


class PostOffice:
    """One test's accounts on the servers."""

    def __init__(self, servers):
        self.servers, self._folder = servers, Path(servers["folder"])
        self.ca_file, self._tag = self._folder / "ca" / "ca.pem", uuid.uuid4().hex[:8]

    def address(self, name="desk"):
        return f"{name}.{self._tag}@{DOMAIN}"

    def settings(self, name="desk", *, receives=True, **more):
        """One table of `[mail.boxes]`. Its password is for `keep_password`."""
        if receives and "imaps" not in self.servers:
            pytest.skip("Dovecot is not installed; install dovecot-imapd.")
        table = {"address": self.address(name), "smtp_url": f"smtps://localhost:{self.servers['smtps']}"}
        table |= {"imap_url": f"imaps://localhost:{self.servers['imaps']}"} if receives else {}
        return table | {"ca_file": str(self.ca_file)} | more

    def keep_password(self, home, name="desk", password=PASSWORD):
        home.create()
        with home.secrets.open("a") as secrets:
            secrets.write(f"BRAIN_MAIL_PASSWORD_{name.upper()}={password}\n")

    def mailbox(self, rig, name="desk", **more):
        """Gives a rig that has not started a mailbox, and returns its address."""
        mail = rig.settings.setdefault("mail", {"poll_seconds": 0.05, "boxes": {}})
        mail["boxes"][name] = self.settings(name, **more)
        self.keep_password(rig.home, name)
        return self.address(name)

    @property
    def sent(self):
        """What the SMTP server has taken from these accounts, oldest first."""
        files = sorted((self._folder / "sent").glob(f"*.{self._tag}@*.json"), key=lambda file: file.suffixes[-2])
        taken = [json.loads(file.read_text()) for file in files]
        return [Sent(each["recipients"], each["data"].encode("latin-1")) for each in taken]

    async def arrived(self, count=1):
        await until(lambda: len(self.sent) >= count)
        return self.sent[count - 1]

    def letter(self, text, *, sender="ada@example.org", subject="A question", box="desk", **headers):
        """A header is named as in `In_Reply_To`."""
        message = EmailMessage()
        usual = {"From": sender, "To": self.address(box), "Subject": subject, "Date": formatdate()}
        usual["Message-ID"] = f"<{uuid.uuid4().hex}@example.org>"
        for name, value in (usual | {name.replace("_", "-"): value for name, value in headers.items()}).items():
            message[name] = value
        message.set_content(text)
        return message

    async def deliver(self, *mails, box="desk", at=None, folder="INBOX"):
        """Messages, or their bytes."""

        def append():
            with self.logged_in(box) as client:
                for mail in mails:
                    date = imaplib.Time2Internaldate(at) if at else None
                    assert client.append(folder, None, date, bytes(mail))[0] == "OK"

        await asyncio.to_thread(append)

    async def connected(self, rig):
        """Starts the rig, and waits until each mailbox has been looked at."""

        async def looked():
            return all(box["looked_at"] or box["faults"] for box in await rig.control.mailboxes() if box["receives"])

        await rig.start()
        await until(looked)
        return rig

    async def receive(self, rig, *mails, **where):
        """Delivers them, and waits until the rig has done all that it will about them."""
        await self.deliver(*mails, **where)
        fetcher = rig.parts.mail.fetchers[where.get("box", "desk")]
        for _ in range(2):  # the first look may have begun before they came
            await until(lambda before=fetcher.looked_at: fetcher.looked_at != before)
        await rig.settled()

    def logged_in(self, box="desk"):
        client = imaplib.IMAP4_SSL(
            "localhost", self.servers["imaps"], ssl_context=ssl.create_default_context(cafile=self.ca_file)
        )
        client.login(self.address(box), PASSWORD)
        return client


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with serving() as where:
        Path(f"{sys.argv[1]}.new").write_text(json.dumps(where))
        Path(f"{sys.argv[1]}.new").rename(sys.argv[1])
        signal.pause()
