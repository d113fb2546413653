"""The HTTP server, as scrapers and careless clients meet it."""

import contextlib
import gzip
import http.client
import select
import socket
import urllib.parse
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import OPENMETRICS, Exporter, Metrics, descriptors_of, fetch, wait_until

pytestmark = pytest.mark.sanitize


@pytest.fixture(scope="module")
def node():
    with Exporter() as exporter:
        yield exporter


def connect(node):
    parts = urllib.parse.urlsplit(node.url)
    return socket.create_connection((parts.hostname, parts.port), timeout=60)


def exchange(node, request):
    """All that the server sends until it closes the connection."""
    answer = b""
    with connect(node) as connection, contextlib.suppress(ConnectionError):
        connection.sendall(request)
        while piece := connection.recv(65536):
            answer += piece
    return answer


def open_connections(node):
    return node.scrape().value("wavemeter_http_connections")


@pytest.mark.parametrize("encoding", ["gzip", "gzip;q=0", "zstd"])
@pytest.mark.parametrize("accept", [OPENMETRICS["Accept"], "*/*"])
def test_format_and_compression_follow_the_request(node, accept, encoding):
    reply = node.get("/metrics", {"Accept": accept, "Accept-Encoding": encoding})
    assert reply.headers["Content-Encoding"] == ("gzip" if encoding == "gzip" else None)
    text = (gzip.decompress(reply.body) if encoding == "gzip" else reply.body).decode()
    assert "wavemeter_build_info" in Metrics(text)
    assert text.endswith("# EOF\n") == (accept != "*/*")
    kind = "text/plain; version=0.0.4" if accept == "*/*" else "application/openmetrics-text; version=1.0.0"
    assert reply.headers["Content-Type"] == f"{kind}; charset=utf-8"


def test_head_has_the_headers_and_no_body(node):
    head, _, body = exchange(node, b"HEAD /metrics HTTP/1.0\r\n\r\n").partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.0 200 OK\r\n") and b"Content-Type: text/plain" in head
    assert body == b""


def test_an_http_1_0_client_gets_no_chunks(node):
    request = b"GET /metrics HTTP/1.0\r\nConnection: keep-alive\r\n\r\n"
    head, _, body = exchange(node, request).partition(b"\r\n\r\n")
    assert b"Transfer-Encoding" not in head and b"Connection: close" in head
    assert "wavemeter_build_info" in Metrics(body.decode())


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE", "OPTIONS"])
def test_only_reading_is_allowed(node, method):
    reply = node.get("/metrics", method=method)
    assert (reply.status, reply.headers["Allow"]) == (405, "GET, HEAD")


def test_unknown_paths_serve_no_file_and_add_no_series(node):
    for path in ["/etc/passwd", "/../../etc/passwd", "/metrics/x", "/%ff%0a", "/-/reload"]:
        assert node.get(path).status == 404
    metrics = node.wait_for(lambda m: m.sum("wavemeter_http_requests_total", path="other", code=404) >= 5)
    assert set(metrics.sum_by("wavemeter_http_requests_total", "path", code=404)) == {"other"}


def test_kepler_metrics_are_served_only_when_asked_for(serve):
    assert "--collector.kepler" in serve().get("/metrics/kepler").text
    assert "wavemeter_build_info" not in serve(flags=["--collector.kepler"]).scrape("/metrics/kepler")


def test_one_connection_serves_many_requests(node):
    connection = http.client.HTTPConnection(node.address, timeout=30)
    ports = set()
    for path in ["/metrics", "/nothing", "/healthz", "/metrics?name=x"]:
        connection.request("GET", path)
        ports.add(connection.sock.getsockname())
        assert connection.getresponse().read()
    connection.close()
    assert len(ports) == 1


def test_limits_on_headers(node):
    assert node.get("/healthz", {"X-Padding": "x" * 15_000}).status == 200
    assert node.get("/healthz", {f"X-{i}": "x" for i in range(60)}).status == 200
    assert node.get("/healthz", {f"X-{i}": "x" for i in range(70)}).status == 431
    too_large = b"GET /healthz HTTP/1.1\r\nX-Padding: " + b"x" * 17_000 + b"\r\n\r\n"
    for request in [too_large, b"\x16\x03\x01\x00\xff\r\n\r\n", b"GET\r\n\r\n"]:
        assert exchange(node, request).split()[1] == b"400"


def test_a_body_is_not_waited_for(node):
    answer = exchange(node, b"POST /metrics HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n")
    assert answer.startswith(b"HTTP/1.1 405 ") and b"Connection: close" in answer


@pytest.mark.parametrize("sent", [b"", b"GET /metrics HTTP/1.1\r\nAcc"], ids=["silent", "half-sent"])
def test_health_answers_while_200_connections_idle(serve, sent):
    node = serve()
    with contextlib.ExitStack() as stack:
        idlers = [stack.enter_context(connect(node)) for _ in range(200)]
        for idler in idlers:
            idler.sendall(sent)
        assert node.get("/healthz").status == 200
        assert select.select(idlers, [], [], 0)[0] == [], "the answer had to wait for one of them to time out"
        node.stop(timeout=5)


def test_idle_and_vanished_clients_leave_nothing_behind(serve):
    node = serve()

    def sockets():
        return sum(target.startswith("socket:") for target in descriptors_of(node.pid))

    wait_until(lambda: open_connections(node) == 1)
    before = sockets()
    for _ in range(50):
        with connect(node) as connection:
            connection.sendall(b"GET /metrics HTTP/1.1\r\n\r\n")
    assert exchange(node, b"") == b""  # returns when the server gives up on it
    wait_until(lambda: open_connections(node) == 1 and sockets() <= before)


def test_ten_scrapers_at_once_all_get_whole_scrapes(node):
    def scrape_often(index):
        for _ in range(20):
            reply = node.get("/metrics", {**OPENMETRICS, "Accept-Encoding": "gzip" if index % 2 else "identity"})
            assert (gzip.decompress(reply.body) if index % 2 else reply.body).endswith(b"# EOF\n")

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(scrape_often, range(10)))


def test_listens_on_ipv4_and_ipv6(serve):
    node = serve(flags=["--web.listen-address=127.0.0.1:0", "--web.listen-address=[::1]:0"])
    for pattern in [r"http://127\.0\.0\.1:\d+", r"http://\[::1\]:\d+"]:
        assert fetch(node.wait_for_log(f"listening on ({pattern})\n")[1] + "/healthz").status == 200


def test_a_busy_port_is_named(node, workspace):
    done = workspace.run("serve", "--web.listen-address", node.address, status=None)
    assert done.returncode != 0
    assert node.address in done.stderr and "Address already in use" in done.stderr
