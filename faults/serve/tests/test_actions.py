"""Each fault on the wire, from a folder and in front of another server."""

import contextlib
import functools
import http.server
import socket
import threading
import time

import pytest


@pytest.fixture(params=["folder", "url"])
def faulty(request, served, lines):
    """The server behind a URL is another trial's."""
    with contextlib.ExitStack() as stack:
        source = lines if request.param == "folder" else stack.enter_context(served(lines)).url
        yield lambda *faults: served(source, *(f"--fault=http:{each}" for each in faults))


@pytest.fixture
def whole(lines):
    return (lines / "a.jsonl").read_bytes()


def remarks(client):
    return " | ".join(each["text"] for each in client.record["findings"])


def test_status(faulty, whole):
    with faulty("status=503:when=1..2", "status=429:when=3", "status=500:when=4") as client:
        replies = [client.ask("a.jsonl") for _ in range(5)]
    assert [each.status for each in replies] == [503, 503, 429, 500, 200]
    assert b"<Code>SlowDown</Code>" in replies[0].body
    assert [each.headers["Retry-After"] for each in replies] == ["1", "1", "1", None, None]
    assert replies[4].body == whole
    requests = client.record["requests"]
    assert (requests["total"], requests["failed"]) == (5, 4)
    assert [each.get("fault") for each in requests["list"]] == [0, 0, 1, 2, None]
    assert "GET /data/a.jsonl got 503, and it asked again 4 times" in remarks(client)


def test_reset(faulty):
    with faulty("reset:when=1", "reset:at=100:when=2") as client:
        for _ in range(2):
            with pytest.raises(ConnectionResetError) as caught:
                client.ask("a.jsonl")
            assert caught.type is ConnectionResetError  # and not the subclass for a plain close
    assert [(each["status"], each["bytes"]) for each in client.record["requests"]["list"]] == [
        (None, 0),
        (200, 100),
    ]


def test_cut(faulty, whole):
    places = ["cut", "cut=0", "cut=1k", "cut=100%", "cut=between", "cut:at=inside"]
    with faulty(*(f"{each}:when={i + 1}" for i, each in enumerate(places))) as client:
        client.ask("a.jsonl", method="HEAD")
        client.ask("missing")
        replies = [client.ask("a.jsonl") for _ in places]
    assert all(each.is_cut and whole.startswith(each.body) for each in replies)
    assert [len(each.body) for each in replies[:4]] == [len(whole) // 2, 0, 1024, len(whole) - 1]
    assert replies[4].body.endswith(b"}\n")
    assert not replies[5].body.endswith((b"}\n", b"}"))


def test_a_cut_beyond_the_body_never_fires(faulty, whole):
    with faulty("cut=1m") as client:
        assert client.ask("a.jsonl").body == whole
    assert client.record["outcome"] == "not-fired"


@pytest.mark.parametrize("action", ["cut", "flip"])
def test_a_fault_has_not_fired_if_the_client_left_before_its_place(faulty, lines, action):
    with open(lines / "large", "wb") as file:
        file.truncate(1 << 30)
    with faulty(f"{action}:at=99%") as client, contextlib.closing(client.connect()) as connection:
        connection.request("GET", "/data/large")
        with connection.getresponse() as reply:
            assert reply.read(3) == bytes(3)
    assert (client.record["outcome"], client.record["requests"]["failed"]) == ("not-fired", 0)


@pytest.mark.parametrize("action", ["cut", "stall"])
def test_nor_if_it_left_bytes_unread_that_had_all_gone_out(faulty, action):
    with (
        faulty(f"{action}:at=99%") as client,
        socket.create_connection(("127.0.0.1", client.port)) as connection,
    ):
        connection.sendall(b"GET /data/a.jsonl HTTP/1.1\r\n\r\n")
        while b"{" not in connection.recv(4096, socket.MSG_PEEK):
            connection.recv(1)
    assert (client.record["outcome"], client.record["requests"]["failed"]) == ("not-fired", 0)


def test_a_client_that_resumes_can_meet_another_version(faulty, whole):
    with faulty("cut=100:when=1", "replace") as client:
        assert client.ask("a.jsonl").body == whole[:100]
        assert client.ask("a.jsonl", {"Range": "bytes=100-"}).body != whole[100:]


def test_only_the_missing_bytes_make_a_retry(faulty):
    with faulty("cut=10:when=1") as client:
        client.ask("a.jsonl", {"Range": "bytes=0-99"})
        client.ask("a.jsonl", {"Range": "bytes=100-199"})
    assert "bytes=0-99 broke off after 10 bytes, and it never asked again" in remarks(client)
    with faulty("cut=10:when=1") as client:
        client.ask("a.jsonl", {"Range": "bytes=0-99"})
        client.ask("a.jsonl", {"Range": "bytes=10-99"})
    assert "asked again 1 time in" in remarks(client)


def test_a_stall_holds_one_reply_and_no_other(faulty, whole):
    with faulty("stall:at=100:when=1") as client, contextlib.closing(client.connect()) as held:
        held.request("GET", "/data/a.jsonl")
        reply = held.getresponse()
        assert reply.read(100) == whole[:100]
        assert client.ask("a.jsonl").body == whole
        held.sock.setblocking(False)
        with pytest.raises(BlockingIOError):
            held.sock.recv(1, socket.MSG_PEEK)
    assert "asked again 1 time" in remarks(client)


@pytest.mark.parametrize("fault", ["delay=300ms", "delay=300ms:at=50%", "slow=30k"])
def test_a_late_reply_is_whole(faulty, whole, fault):
    with faulty(fault) as client:
        began = time.monotonic()
        assert client.ask("a.jsonl").body == whole
        assert time.monotonic() - began >= 0.3


def test_flip(faulty, whole):
    with faulty("flip:when=1", "flip=5:when=2", "flip:at=7:when=3") as client:
        flipped = [
            int.from_bytes(client.ask("a.jsonl").body, "little") ^ int.from_bytes(whole, "little")
            for _ in range(4)
        ]
    assert [each.bit_count() for each in flipped] == [1, 5, 1, 0]
    assert (flipped[2].bit_length() - 1) // 8 == 7


@pytest.mark.parametrize("when", [1, 2])
def test_replace_comes_between_two_ranges(faulty, whole, when):
    with faulty(f"replace:when={when}") as client:
        first = client.ask("a.jsonl", {"Range": "bytes=0-99"})
        second = client.ask("a.jsonl", {"Range": "bytes=100-199"})
        again = client.ask("a.jsonl")
        pinned = client.ask("a.jsonl", {"Range": "bytes=100-", "If-Match": again.headers["ETag"]})
    assert first.body == whole[:100]
    assert second.body != whole[100:200]
    assert second.body.count(b'{"id": ') == whole[100:200].count(b'{"id": ')
    assert len({each.headers["ETag"] for each in (first, second, again)}) == 3
    assert (again.body, pinned.body) == (whole, whole[100:])


@pytest.mark.parametrize(
    ("condition", "header", "status"),
    [
        ("If-Match", "ETag", 412),
        ("If-Unmodified-Since", "Last-Modified", 412),
        ("If-Range", "ETag", 200),
        ("If-Range", "Last-Modified", 200),
    ],
)
def test_a_condition_shows_the_replacement(faulty, whole, condition, header, status):
    with faulty("replace:when=2") as client:
        first = client.ask("a.jsonl", {"Range": "bytes=0-99"})
        for _ in range(2):
            reply = client.ask("a.jsonl", {"Range": "bytes=100-", condition: first.headers[header]})
            assert reply.status == status
            assert status == 412 or reply.body == whole


def test_replace_spares_a_client_of_whole_objects(faulty, whole):
    with faulty("replace") as client:
        assert [client.ask("a.jsonl", {"Range": "bytes=0-"}).body for _ in range(2)] == [whole] * 2
    assert client.record["outcome"] == "not-fired"


def test_filters(faulty, lines):
    (lines / "b.txt").write_text("b")
    faults = [
        "status=410:path=*.txt",
        "status=411:request=head",
        "status=413:request=next-page",
        "status=414:request=list",
    ]
    with faulty(*faults) as client:
        assert client.ask("b.txt").status == 410
        assert client.ask("a.jsonl").status == 200
        assert client.ask("a.jsonl", method="HEAD").status == 411
        assert client.ask("/data?list-type=2&continuation-token=1.a").status == 413
        assert client.ask("/data?list-type=2").status == 414


def test_an_outage_ends(faulty):
    with faulty("status=503:when=2:for=300ms") as client:
        assert client.ask("a.jsonl").status == 200
        began = time.monotonic()
        while client.ask("a.jsonl").status == 503:
            assert time.monotonic() - began < 120
        assert time.monotonic() - began >= 0.3
    assert "with success" in remarks(client)


def test_the_list_is_bounded_and_keeps_a_late_failure(served, lines):
    with served(lines, "--fault=http:status=500:when=1100") as client:
        connection = client.connect()
        for i in range(1100):
            connection.request("HEAD", f"/data/{i}")
            connection.getresponse().read()
        connection.close()
    requests = client.record["requests"]
    assert (requests["total"], len(requests["list"])) == (1100, 501)
    assert (requests["list"][-1]["path"], requests["list"][-1]["retries"]) == ("/data/1099", 0)


class Recorder(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, seen, *arguments):
        self.seen = seen
        super().__init__(*arguments)

    def answer(self):
        self.seen.append(f"{self.command} {self.path}")
        if self.path.endswith("moved"):
            self.send_response(302)
            self.send_header("Location", f"http://{self.headers['Host']}/in/file")
        else:
            self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.close_connection = self.path.endswith("broken")
        self.wfile.write(b"8\r\n01234567\r\n" + (b"" if self.close_connection else b"0\r\n\r\n"))

    do_GET = do_PUT = do_POST = do_DELETE = answer


@pytest.fixture
def recorder():
    seen = []
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Recorder, seen)
    ) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/in", seen
        server.shutdown()


def test_only_reads_below_the_url_are_forwarded(served, recorder):
    url, seen = recorder
    with served(url, "--fault=http:cut:path=half") as client:
        assert client.ask("file?x=1").body == b"01234567"
        assert client.ask("moved").headers["Location"] == "/in/file"
        half = client.ask("half")
        assert (half.body, half.is_cut) == (b"0123", True)
        assert [client.ask("file", method=each).status for each in ("PUT", "POST", "DELETE")] == [
            405
        ] * 3
        assert [
            client.ask(each).status for each in ("/out", "/inside", "../out", "%2e%2e%5cout")
        ] == [403, 403, 400, 400]
    assert seen == ["GET /in/file?x=1", "GET /in/moved", "GET /in/half"]


def test_a_failure_of_the_users_server_is_no_verdict(served, recorder):
    with served(recorder[0]) as client:
        assert client.ask("broken").is_cut
    assert client.record["verdict"] == "inconclusive"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with served(f"http://127.0.0.1:{closed.getsockname()[1]}") as client:
            assert client.ask("/file").status == 502
    assert client.record["verdict"] == "inconclusive"
    assert "connect" in client.record["summary"]
