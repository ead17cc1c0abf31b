import base64
import ssl
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from urllib.parse import quote

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from promptshelf.upstream import icon_download
from promptshelf.upstream.errors import UpstreamError
from promptshelf.upstream.icon_download import Icon, candidates, load_icon

PNG = b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + b"\xfb\xff" * 9
JPEG = b"\xff\xd8\xff\xe0\x00\x10JFIF"
WEBP = b"RIFF\x00\x00\x00\x00WEBPVP8 "
SVG = '<svg xmlns="http://www.w3.org/2000/svg"><path fill="#f00" id="é"/></svg>'
MEGABYTE = 2**20


def data_uri(data, header="image/png;base64"):
    return f"data:{header},{base64.b64encode(data).decode()}"


def test_icons_are_ranked_by_theme_then_by_size():
    declared = [
        {"src": "dark", "theme": "dark", "sizes": ["16x16"]},
        {"src": "tiny", "sizes": ["16x16"]},
        {"src": "small", "sizes": ["48x48"]},
        {"src": "unsized", "sizes": ["wide"]},
        {"src": "huge", "sizes": ["512x512"]},
        {"src": "fitting", "sizes": ["16x16", "96x96"]},
        {"src": "vector", "sizes": ["any"]},
    ]
    by_size = ["vector", "fitting", "huge", "unsized", "small", "tiny"]
    assert candidates(declared, "light") == [*by_size, "dark"]
    assert candidates(declared, "dark") == ["dark", *by_size]


@pytest.mark.parametrize(
    ("src", "expected"),
    [
        (data_uri(PNG), Icon(PNG, "image/png")),
        (data_uri(PNG).rstrip("="), Icon(PNG, "image/png")),
        (quote(data_uri(PNG), safe=":;,"), Icon(PNG, "image/png")),
        ("DATA:;BASE64,\n" + base64.encodebytes(PNG).decode(), Icon(PNG, "image/png")),
        ("data:image/png," + quote(PNG), Icon(PNG, "image/png")),
        (data_uri(JPEG), Icon(JPEG, "image/jpeg")),
        (data_uri(WEBP), Icon(WEBP, "image/webp")),
        (f"data:image/svg+xml;utf8,{SVG}", Icon(SVG.encode(), "image/svg+xml")),
        (f"data:image/svg+xml;charset=utf-8,{quote(SVG)}", Icon(SVG.encode(), "image/svg+xml")),
        (
            data_uri(SVG.encode(), "image/svg+xml;charset=utf-8;base64"),
            Icon(SVG.encode(), "image/svg+xml"),
        ),
    ],
)
async def test_a_data_uri_gives_its_real_type(src, expected):
    assert await load_icon(src, None) == expected


async def test_an_svg_may_have_a_byte_order_mark_and_a_prolog():
    prolog = '\ufeff<?xml version="1.0"?><!-- drawn --><!DOCTYPE svg PUBLIC "-//W3C//" "svg.dtd">'
    assert (await load_icon(data_uri((prolog + SVG).encode()), None)).media_type == "image/svg+xml"


@pytest.mark.parametrize("data", [b"", b"<html><svg/></html>", b"<svg", b"GIF89a....", b"MZ"])
async def test_anything_else_is_refused_whatever_it_claims(data):
    with pytest.raises(UpstreamError, match="not a PNG, JPEG, WebP or SVG"):
        await load_icon(data_uri(data), None)


async def test_broken_base64_is_refused():
    with pytest.raises(UpstreamError, match="not valid base64"):
        await load_icon("data:image/png;base64,A", None)


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.headers)
        status, headers, body = self.server.pages.get(self.path, (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def certificate(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=loopback")
    now, day = datetime.now(UTC), timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (path := tmp_path / "loopback.pem").write_bytes(signed.public_bytes(pem) + private)
    return path


@pytest.fixture
def untrusted_site(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        site.socket = context.wrap_socket(site.socket, server_side=True)
        site.url = f"https://127.0.0.1:{site.server_port}"
        site.pages, site.requests = {"/icon": (200, {"Content-Type": "text/html"}, PNG)}, []
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        site.shutdown()


@pytest.fixture
def site(untrusted_site, certificate, monkeypatch):
    trusting = ssl.create_default_context(cafile=certificate)
    monkeypatch.setattr(icon_download, "ssl_context", lambda: trusting)
    return untrusted_site


async def test_an_icon_is_fetched_from_the_servers_origin_without_credentials(site):
    site.pages["/moved"] = (302, {"Location": "/icon", "Set-Cookie": "a=b"}, b"")
    origin = site.url.replace("//", "//user:secret@")
    assert await load_icon(f"{origin}/moved", f"{origin}/mcp") == Icon(PNG, "image/png")
    assert [(each["Authorization"], each["Cookie"]) for each in site.requests] == [(None, None)] * 2


async def test_no_other_origin_is_asked(site):
    plain, renamed = site.url.replace("https", "http"), site.url.replace("127.0.0.1", "localhost")
    for src, server_url in [
        (site.url, None),
        (site.url, plain),
        (plain, plain),
        (renamed, site.url),
    ]:
        with pytest.raises(UpstreamError, match="server's own origin"):
            await load_icon(f"{src}/icon", server_url)
    assert site.requests == []

    site.pages["/away"] = (302, {"Location": f"{renamed}/icon"}, b"")
    with pytest.raises(UpstreamError, match="server's own origin"):
        await load_icon(f"{site.url}/away", site.url)
    assert len(site.requests) == 1


async def test_a_failed_fetch_names_its_cause(site):
    site.pages["/loop"] = (302, {"Location": "/loop"}, b"")
    for path, cause in {"/gone": "HTTP 404", "/loop": "too many", "/\0": "not a valid URL"}.items():
        with pytest.raises(UpstreamError, match=cause):
            await load_icon(site.url + path, site.url)


async def test_an_icon_may_be_1_mb_and_no_more(site):
    largest = PNG.ljust(MEGABYTE)
    site.pages |= {"/largest": (200, {}, largest), "/larger": (200, {}, largest + b" ")}
    for src in (data_uri(largest), f"{site.url}/largest"):
        assert (await load_icon(src, site.url)).data == largest
    for src in (data_uri(largest + b" "), f"{site.url}/larger"):
        with pytest.raises(UpstreamError, match="limit of 1 MB"):
            await load_icon(src, site.url)


async def test_an_untrusted_certificate_is_named(untrusted_site):
    with pytest.raises(UpstreamError, match="TLS certificate is not trusted"):
        await load_icon(f"{untrusted_site.url}/icon", untrusted_site.url)
