"""TLS, client certificates and passwords, from an exporter-toolkit web config file."""

import contextlib
import select
import signal
import socket
import ssl
import subprocess
import time
from typing import NamedTuple

import pytest
from harness import fetch, wait_until

pytestmark = pytest.mark.sanitize

PASSWORD = "correct horse"
HASH = "$2y$04$24pB0JI2.dp.qB4fnWkhh.TkPMMZXfEktYxeQvgOu5Kr0QpSYqDXe"
FILES = {"cert_file": "server.crt", "key_file": "server.key"}
LOADED = "wavemeter_web_config_last_reload_successful"


class Identity(NamedTuple):
    crt: str
    key: str


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pki")
    made = {}

    def make(name, issuer=None, san=None):
        made[name] = Identity(f"{directory}/{name}.crt", f"{directory}/{name}.key")
        words = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        words += ["-days", "2", "-subj", f"/CN={name}", "-out", made[name].crt, "-keyout", made[name].key]
        words += ["-CA", made[issuer].crt, "-CAkey", made[issuer].key] if issuer else []
        words += ["-addext", f"subjectAltName={san}", "-addext", "basicConstraints=CA:FALSE"] if san else []
        subprocess.run(words, check=True, capture_output=True)

    make("ca")
    make("other-ca")
    make("intermediate", "ca")
    make("first", "intermediate", "IP:127.0.0.1")
    make("second", "intermediate", "IP:127.0.0.1")
    make("scraper", "ca", "DNS:scraper.test")
    make("colleague", "ca", "DNS:colleague.test")
    make("stranger", "other-ca", "DNS:scraper.test")
    return made


def content(path):
    with open(path) as file:
        return file.read()


def install(workspace, pki, certificate, key=None):
    workspace.write("server.crt", content(pki[certificate].crt) + content(pki["intermediate"].crt))
    workspace.write("server.key", content(pki[key or certificate].key))


def client(pki, identity=None, version=None):
    context = ssl.create_default_context(cafile=pki["ca"].crt)
    if identity:
        context.load_cert_chain(*pki[identity])
    if version:
        context.minimum_version = context.maximum_version = version
    return context


@pytest.fixture
def serve_with(workspace, serve, pki):
    def start(web_config, env=None, **access):
        install(workspace, pki, "first")
        flags = ["--web.config.file", workspace.write("web.yml", web_config)]
        return serve(workspace=workspace, flags=flags, env=env, client={"tls": client(pki, "scraper"), **access})

    return start


def handshake(node, context):
    """The server certificate's name, and the cipher."""
    host, port = node.address.split(":")
    with context.wrap_socket(socket.create_connection((host, port), timeout=30), server_hostname=host) as connection:
        return connection.getpeercert()["subject"][0][0][1], connection.cipher()[0]


def is_admitted(node, context):
    try:
        return node.get("/metrics", tls=context).status == 200
    except (ssl.SSLError, ConnectionError):
        return False


def test_serves_tls_and_nothing_in_the_clear(serve_with, pki):
    headers = {"Strict-Transport-Security": "max-age=600"}
    node = serve_with({"tls_server_config": FILES, "http_server_config": {"headers": headers}})
    assert node.url.startswith("https://")
    for version in [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]:
        assert is_admitted(node, client(pki, version=version))
    assert node.get("/metrics").headers["Strict-Transport-Security"] == "max-age=600"
    days_left = (node.scrape().value("wavemeter_tls_certificate_expiry_timestamp_seconds") - time.time()) / 86400
    assert 1.9 < days_left <= 2
    with pytest.raises(ConnectionError):
        fetch(f"http://{node.address}/metrics")


def test_health_answers_while_200_connections_never_shake_hands(serve_with):
    node = serve_with({"tls_server_config": FILES})
    with contextlib.ExitStack() as stack:
        idlers = [stack.enter_context(socket.create_connection(node.address.split(":"))) for _ in range(200)]
        assert node.get("/healthz").status == 200
        assert select.select(idlers, [], [], 0)[0] == [], "the answer had to wait for one of them to time out"
        node.stop(timeout=5)


def test_versions_ciphers_and_curves_are_enforced(serve_with, workspace, pki):
    node = serve_with({"tls_server_config": {**FILES, "min_version": "TLS13"}})
    assert not is_admitted(node, client(pki, version=ssl.TLSVersion.TLSv1_2))

    suites = ["TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"]
    workspace.write("web.yml", {"tls_server_config": {**FILES, "max_version": "TLS12", "cipher_suites": suites}})
    assert not is_admitted(node, client(pki, version=ssl.TLSVersion.TLSv1_3))
    assert handshake(node, client(pki))[1] == "ECDHE-ECDSA-CHACHA20-POLY1305"

    workspace.write("web.yml", {"tls_server_config": {**FILES, "curve_preferences": ["CurveP384"]}})
    for curve, admitted in [("secp384r1", True), ("prime256v1", False)]:
        context = client(pki)
        context.set_ecdh_curve(curve)
        assert is_admitted(node, context) == admitted


def test_suites_of_tls_13_may_be_named_and_the_list_still_limits_tls_12(serve_with, workspace, pki):
    newer = ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"]
    node = serve_with({"tls_server_config": {**FILES, "cipher_suites": newer}})
    assert is_admitted(node, client(pki, version=ssl.TLSVersion.TLSv1_3))
    assert not is_admitted(node, client(pki, version=ssl.TLSVersion.TLSv1_2))

    mixed = [newer[0], "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"]
    workspace.write("web.yml", {"tls_server_config": {**FILES, "cipher_suites": mixed}})
    assert is_admitted(node, client(pki, version=ssl.TLSVersion.TLSv1_3))
    for cipher, admitted in [("ECDHE-ECDSA-AES256-GCM-SHA384", True), ("ECDHE-ECDSA-AES128-GCM-SHA256", False)]:
        context = client(pki, version=ssl.TLSVersion.TLSv1_2)
        context.set_ciphers(cipher)
        assert is_admitted(node, context) == admitted


def test_a_rate_limit_spares_the_health_paths(serve_with):
    node = serve_with({"tls_server_config": FILES, "rate_limit": {"interval": "1h", "burst": 2}})
    paths = ["/metrics", "/status.json", "/metrics", "/healthz"]
    assert [node.get(path).status for path in paths] == [200, 200, 429, 200]


@pytest.mark.parametrize(
    "auth_type, more, admitted",
    [
        ("RequireAndVerifyClientCert", {}, {"scraper", "colleague"}),
        ("RequireAndVerifyClientCert", {"client_allowed_sans": ["scraper.test"]}, {"scraper"}),
        ("VerifyClientCertIfGiven", {}, {"scraper", "colleague", None}),
        ("RequireAnyClientCert", {"client_ca_file": None}, {"scraper", "colleague", "stranger"}),
    ],
)
def test_client_certificates(serve_with, pki, auth_type, more, admitted):
    config = {**FILES, "client_auth_type": auth_type, "client_ca_file": pki["ca"].crt, **more}
    # The system trusts the stranger's authority, which must not count.
    node = serve_with({"tls_server_config": config}, env={"SSL_CERT_FILE": pki["other-ca"].crt})
    for version in [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]:
        names = ["scraper", "colleague", "stranger", None]
        assert {name for name in names if is_admitted(node, client(pki, name, version))} == admitted


def test_certificates_reload_and_a_bad_pair_keeps_the_old_one(serve_with, workspace, pki):
    node = serve_with({"tls_server_config": FILES})
    damage = [
        lambda: install(workspace, pki, "second", key="first"),
        lambda: workspace.write("server.crt", content(pki["second"].crt)[:300]),
        lambda: (workspace.path / "server.key").unlink(),
        lambda: workspace.write("web.yml", ""),
    ]
    for step in damage:
        step()
        assert handshake(node, client(pki))[0] == "first"
        node.wait_for(lambda m: m.value(LOADED) == 0)
    assert node.log.count("does not match the certificate") == 1

    install(workspace, pki, "second")
    workspace.write("web.yml", {"tls_server_config": FILES})
    assert handshake(node, client(pki))[0] == "second"
    node.wait_for(lambda m: m.value(LOADED) == 1)


def test_passwords_guard_all_but_the_health_paths(serve_with):
    node = serve_with({"basic_auth_users": {"ann": HASH}}, auth=("ann", PASSWORD))
    assert "wavemeter_build_info" in node.scrape()
    for path in ["/metrics", "/metrics/kepler", "/", "/status.json", "/healthz/../metrics", "/healthz/x"]:
        for auth in [None, ("ann", "wrong"), ("bob", PASSWORD)]:
            reply = node.get(path, auth=auth)
            assert reply.status == 401 and reply.headers["WWW-Authenticate"].startswith("Basic")
    assert [node.get(path, auth=None).status for path in ["/healthz", "/readyz"]] == [200, 200]
    assert PASSWORD not in node.log and HASH not in node.log


def test_users_reload_but_an_emptied_file_opens_nothing_unasked(serve_with, workspace):
    node = serve_with({"basic_auth_users": {"ann": HASH}})
    assert node.get("/metrics", auth=("ann", PASSWORD)).status == 200
    workspace.write("web.yml", {"basic_auth_users": {"bob": HASH}})
    assert [node.get("/metrics", auth=(user, PASSWORD)).status for user in ["ann", "bob"]] == [401, 200]

    workspace.write("web.yml", "")
    assert node.get("/metrics").status == 401
    node.signal(signal.SIGHUP)
    wait_until(lambda: node.get("/metrics").status == 200)


@pytest.mark.parametrize(
    "web_config, cause",
    [
        ({"tls_server_config": FILES, "rate_limit": {"interval": "1s"}}, "every request would be refused"),
        ({"tls_server_config": {**FILES, "key_file": "server.crt"}}, "holds no private key"),
        ({"tls_server_config": {**FILES, "cert_file": "."}}, "is not a regular file"),
        ({"basic_auth_users": {"ann": PASSWORD}}, "not a bcrypt hash"),
    ],
)
def test_does_not_start_on_a_faulty_file(workspace, pki, web_config, cause):
    install(workspace, pki, "first")
    done = workspace.run("serve", "--web.config.file", workspace.write("web.yml", web_config), status=None)
    assert done.returncode != 0 and "listening on" not in done.stderr
    assert "web.yml" in done.stderr and cause in done.stderr


def test_prometheus_scrapes_with_a_certificate_and_a_password(serve_with, prometheus, pki):
    tls = {**FILES, "client_auth_type": "RequireAndVerifyClientCert", "client_ca": content(pki["ca"].crt)}
    node = serve_with({"tls_server_config": tls, "basic_auth_users": {"ann": HASH}})
    job = {
        "scheme": "https",
        "tls_config": {"ca_file": pki["ca"].crt, "cert_file": pki["scraper"].crt, "key_file": pki["scraper"].key},
        "basic_auth": {"username": "ann", "password": PASSWORD},
    }
    assert prometheus(node, job=job).wait_for("wavemeter_build_info")[0].value == 1
