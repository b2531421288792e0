"""A private CA, Slack behind TLS, a proxy, and a recorder of connections. All of it is on loopback."""

import asyncio
import base64
import datetime
import ipaddress
import re
import ssl
import sys
from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.loopback import Server

NO_PROXIES = {
    name: "" for each in ("http", "https", "all", "no") for name in (f"{each}_proxy", f"{each.upper()}_PROXY")
}


class Authority:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        key, server_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        self.name = f"Test CA {folder.name}"
        names = [x509.DNSName("localhost"), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
        self.certificate = self._signed(self.name, key, key, x509.BasicConstraints(ca=True, path_length=None))
        server = self._signed("localhost", server_key, key, x509.SubjectAlternativeName(names))
        pem = serialization.Encoding.PEM
        self.file = folder / "ca.pem"
        self.file.write_bytes(self.certificate.public_bytes(pem))
        private = server_key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        (folder / "server.pem").write_bytes(server.public_bytes(pem) + private)
        self.serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.serving.load_cert_chain(folder / "server.pem")

    def _signed(self, subject, key, signer, extension):
        def name(text):
            return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])

        now, day, is_ca = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1), key is signer
        usage = x509.KeyUsage(True, False, False, False, False, is_ca, is_ca, False, False)
        return (
            x509.CertificateBuilder(name(self.name), name(subject), key.public_key(), x509.random_serial_number())
            .not_valid_before(now - day)
            .not_valid_after(now + day)
            .add_extension(extension, critical=is_ca)
            .add_extension(usage, critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
            .sign(signer, hashes.SHA256())
        )


async def behind_tls(server, authority):
    """Gives a running `Server` a port that speaks TLS, and returns its address."""
    site = web.TCPSite(server._runner, "127.0.0.1", 0, ssl_context=authority.serving)
    await site.start()
    return f"https://localhost:{server._runner.addresses[-1][1]}"


def port_of(url):
    return urlsplit(url).port


class Witness(Server):
    """Answers anything, or sends it on to `redirect`."""

    def __init__(self, redirect=None):
        self.heard, self._redirect = [], redirect

    def routes(self):
        return [web.route("*", "/{path:.*}", self._hear)]

    async def _hear(self, request):
        self.heard.append(request.path)
        return web.Response(status=307, headers={"Location": self._redirect}) if self._redirect else web.Response()


class Proxy:
    """Passes on CONNECT and plain requests, to the loopback `ports` that it is given and nowhere else."""

    def __init__(self, *ports, login=None):
        self.ports, self.asked, self.carried = set(ports), [], bytearray()
        self._login, self._clients = login, set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for writer in self._clients:
            writer.transport.abort()
        await asyncio.sleep(0.05)

    async def _serve(self, reader, writer):
        self._clients.add(writer)
        with suppress(OSError, asyncio.IncompleteReadError):
            head = await reader.readuntil(b"\r\n\r\n")
            method, target, _ = head.decode().split(" ", 2)
            self.asked.append(port := port_of(f"//{target}" if method == "CONNECT" else target))
            if self._login and base64.b64encode(self._login.encode()) not in head:
                writer.write(b"HTTP/1.1 407 Login\r\nContent-Length: 0\r\n\r\n")
            elif port not in self.ports:
                writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            else:
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
                if method == "CONNECT":
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                else:  # one request to a connection, so that the next is seen too
                    head = re.sub(rb"(?im)^connection:.*\n", b"", head)
                    far_writer.write(head[:-2] + b"Connection: close\r\n\r\n")
                await asyncio.gather(self._carry(reader, far_writer), self._carry(far_reader, writer))
        writer.close()

    async def _carry(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                self.carried += data
                writer.write(data)
                await writer.drain()
        writer.close()


class Recorder:
    """Has the kernel report each address that a process, its threads or its children connect or send to."""

    def __init__(self, log):
        self._log = log
        calls = "trace=connect,sendto,sendmsg,sendmmsg"
        # With -D the traced process is the caller's own child, and so takes its signals.
        self.python = ("strace", "-D", "-f", "-qq", "-A", "-s", "0", "-e", calls, "-o", str(log), sys.executable)
        self.brain = (*self.python, "-m", "brain")

    @property
    def reached(self):
        """As `address:port`. A look-up shows as its name server's port 53, or as the resolver's socket."""
        text = self._log.read_text()
        found = re.findall(r'sin6?_port=htons\((\d+)\)[^"]*"([^"]+)"', text)
        assert len(found) == text.count("sa_family=AF_INET"), "strace has changed how it writes an address"
        return {f"{host}:{port}" for port, host in found} | set(re.findall(r'sun_path="([^"]*resolve[^"]*)"', text))
