"""What the server answers with no fault, to good requests and bad ones."""

import os
import random
import re
import subprocess
import sys
import urllib.parse
from xml.etree import ElementTree

import pytest

S3 = {"x-amz-date": "20200101T000000Z"}


def test_ranges(served, lines):
    whole = (lines / "a.jsonl").read_bytes()
    size = len(whole)
    with served(lines) as client:
        for header, status, body in [
            ("bytes=0-0", 206, whole[:1]),
            ("bytes=5-", 206, whole[5:]),
            ("bytes=-7", 206, whole[-7:]),
            (f"bytes=-{size + 1}", 206, whole),
            ("bytes=9-99999999999999999999999", 206, whole[9:]),
            ("bytes=9-5", 200, whole),
            ("bytes=0-1,5-6", 200, whole),
            ("lines=1-2", 200, whole),
        ]:
            reply = client.ask("a.jsonl", {"Range": header})
            assert (header, reply.status, reply.body) == (header, status, body)
        assert (
            client.ask("a.jsonl", {"Range": "bytes=5-9"}).headers["Content-Range"]
            == f"bytes 5-9/{size}"
        )
        for header in (f"bytes={size}-", "bytes=-0"):
            reply = client.ask("a.jsonl", {"Range": header})
            assert (reply.status, reply.headers["Content-Range"]) == (416, f"bytes */{size}")


def test_conditions(served, lines):
    with served(lines) as client:
        head = client.ask("a.jsonl", method="HEAD").headers
        tag, date, old = head["ETag"], head["Last-Modified"], "Sat, 01 Jan 2000 00:00:00 GMT"
        assert int(head["Content-Length"]) == (lines / "a.jsonl").stat().st_size
        for headers, status in [
            ({"If-Match": f'"x", {tag}'}, 200),
            ({"If-Match": "*"}, 200),
            ({"If-Match": '"x"'}, 412),
            ({"If-None-Match": tag}, 304),
            ({"If-None-Match": '"x"', "If-Modified-Since": date}, 200),
            ({"If-Modified-Since": date}, 304),
            ({"If-Modified-Since": old}, 200),
            ({"If-Unmodified-Since": old}, 412),
            ({"If-Unmodified-Since": "soon"}, 200),
            ({"If-Range": tag, "Range": "bytes=1-2"}, 206),
            ({"If-Range": date, "Range": "bytes=1-2"}, 206),
            ({"If-Range": '"x"', "Range": "bytes=1-2"}, 200),
        ]:
            assert (headers, client.ask("a.jsonl", headers).status) == (headers, status)


def test_one_connection_takes_many_requests_even_at_once(served, lines):
    large = random.Random(1).randbytes(20 << 20)
    (lines / "large").write_bytes(large)
    (lines / "empty").write_bytes(b"")
    with served(lines) as client:
        connection = client.connect()
        connection.connect()
        first = connection.sock
        for method, path, headers, body in [
            ("HEAD", "missing", {}, b""),
            ("GET", "large", {}, large),
            ("HEAD", "large", {}, b""),
            ("GET", "empty", {}, b""),
            ("GET", "large", {"Range": "bytes=1234567-"}, large[1234567:]),
        ]:
            connection.request(method, f"/data/{path}", headers=headers)
            assert connection.getresponse().read() == body
        assert connection.sock is first
        connection.close()
        request = b"GET /data/a.jsonl HTTP/1.1\r\nHost: x\r\n\r\n"
        assert client.send(request * 3).count((lines / "a.jsonl").read_bytes()) == 3
        assert client.send(b"GET /data/large HTTP/1.0\r\n\r\n").endswith(large)


def test_nothing_outside_the_folder_is_served(served, tmp_path):
    (tmp_path / "secret").write_text("classified")
    (tmp_path / "served-too").mkdir()
    (tmp_path / "served-too/secret").write_text("classified")
    root = tmp_path / "served"
    root.mkdir()
    (root / "file").write_text("public")
    os.mkfifo(root / "pipe")
    for name, target in [
        ("out", "../secret"),
        ("up", ".."),
        ("near", "../served-too/secret"),
        ("in", root / "file"),
    ]:
        (root / name).symlink_to(target)
    with served(root) as client:
        assert client.ask("in").body == b"public"
        for path, status in [
            ("out", 403),
            ("near", 403),
            ("up/secret", 403),
            ("up/", 403),
            ("../secret", 400),
            ("%2e%2e/secret", 400),
            ("x/..%2f..%2fsecret", 400),
            ("file%00", 400),
            ("pipe", 404),
            (f"{tmp_path}/secret", 404),
            (f"/data/{tmp_path}/secret", 404),
        ]:
            reply = client.ask(path)
            assert (path, reply.status, b"classified" in reply.body) == (path, status, False)
        for prefix in ("../", "up/", "/"):
            assert b"<Key>" not in client.ask(f"/data?list-type=2&prefix={prefix}").body
        for method in ("PUT", "POST", "DELETE"):
            assert client.ask("file", method=method).status == 405
    assert (root / "file").read_text() == "public"
    assert any(
        "GET /data/out: A link leads out" in each["text"] for each in client.record["findings"]
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to be another user")
def test_without_a_sandbox_other_users_are_refused(served, lines):
    with served(lines) as client:
        ask = f"""
import http.client, os, encodings.idna
os.setuid(65534)
connection = http.client.HTTPConnection("127.0.0.1", {client.port})
connection.request("GET", "/data/a.jsonl")
print(connection.getresponse().status)"""
        assert client.ask("a.jsonl").status == 200
        assert subprocess.check_output([sys.executable, "-c", ask], text=True) == "403\n"


def test_malformed_requests_get_an_error(served, lines):
    with served(lines) as client:
        for request in [
            b"GARBAGE\r\n\r\n",
            b"\x16\x03\x01\x02\x00\r\n\r\n",
            b"GET /data/a.jsonl HTTP/x\r\n\r\n",
            b"GET data/a.jsonl HTTP/1.1\r\n\r\n",
            b"BREW /data/a.jsonl HTTP/1.1\r\n\r\n",
            b"CONNECT 127.0.0.1:1 HTTP/1.1\r\n\r\n",
            b"GET http://127.0.0.1:1/data/a.jsonl HTTP/1.1\r\n\r\n",
            b"GET /data/a.jsonl HTTP/1.1\r\nno colon\r\n\r\n",
            b"GET /data/a.jsonl HTTP/1.1\r\nContent-Length: -5\r\n\r\n",
            b"GET /data/" + b"a" * 5000 + b" HTTP/1.1\r\n\r\n",
            b"GET /data?list-type=2&max-keys=-1 HTTP/1.1\r\n\r\n",
            b"GET /data?list-type=2&continuation-token=x HTTP/1.1\r\n\r\n",
        ]:
            assert re.match(rb"HTTP/\d.\d (4|501)", client.send(request)), request
        assert client.ask("a.jsonl").status == 200


def test_it_outlives_mangled_requests(served, lines):
    draw = random.Random(int(os.environ.get("LOADERLAB_TEST_SEED", "1")))
    sound = [
        b'GET /data/a.jsonl HTTP/1.1\r\nRange: bytes=1-20\r\nIf-Match: "a",*\r\n\r\n',
        b"GET /data?list-type=2&prefix=a&delimiter=/&continuation-token=1.a%2f HTTP/1.1\r\n\r\n",
        b"HEAD /data/%61/../ HTTP/1.1\r\nIf-Modified-Since: Sat, 01 Jan 2000 00:00:00 GMT\r\n\r\n",
    ]
    faults = [f"--fault=http:{action}:prob=0.2" for action in ("replace", "cut=inside", "flip")]
    with served(lines, *faults) as client:
        for _ in range(300):
            request = bytearray(b"".join(draw.choices(sound, k=2)))
            for _ in range(draw.randrange(4)):
                at = draw.randrange(len(request))
                request[at : at + draw.randrange(3)] = bytes(
                    draw.choices(b"%/.-&=0\0\xff\n ", k=draw.randrange(3))
                )
            try:
                client.send(request)
            except ConnectionResetError:
                continue
        assert client.ask("a.jsonl", method="HEAD").status == 200
    assert client.record["requests"]["total"] > 200


def list_all(client, **query):
    found = []
    while True:
        reply = client.ask("/data?" + urllib.parse.urlencode({"encoding-type": "url", **query}), S3)
        page = ElementTree.fromstring(reply.body)
        names = [
            each.text
            for path in ("{*}Contents/{*}Key", "{*}CommonPrefixes/{*}Prefix")
            for each in page.findall(path)
        ]
        assert len(names) <= query.get("max-keys", 1000)
        found += sorted(map(urllib.parse.unquote_plus, names), key=str.encode)
        if page.findtext("{*}IsTruncated") == "false":
            return found
        if "list-type" in query:
            query["continuation-token"] = page.findtext("{*}NextContinuationToken")
        else:
            query["marker"] = urllib.parse.unquote_plus(page.findtext("{*}NextMarker"))


def test_listings_agree_with_a_model(served, tmp_path):
    draw = random.Random(int(os.environ.get("LOADERLAB_TEST_SEED", "1")))
    parts = ["a", "a-", "a.b", "a0", "b", "é", "a b+&<"]
    for _ in range(150):
        path = tmp_path.joinpath(*draw.choices(parts, k=draw.choice([1, 2, 3, 3, 3, 3, 3, 3])))
        if not any(each.is_file() for each in path.parents) and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
    keys = sorted(
        (str(each.relative_to(tmp_path)) for each in tmp_path.rglob("*") if each.is_file()),
        key=str.encode,
    )
    (tmp_path / "empty/too").mkdir(parents=True)
    (tmp_path / "empty/loop").symlink_to(tmp_path)
    with served(tmp_path) as client:
        for _ in range(60):
            prefix, after = (draw.choice(keys)[: draw.randrange(most)] for most in (5, 8))
            delimiter = draw.choice(["", "/", "/", "a"])
            wanted = set()
            for key in keys:
                end = key.find(delimiter, len(prefix)) if delimiter else -1
                name = key if end < 0 else key[: end + 1]
                if key.startswith(prefix) and name.encode() > after.encode():
                    wanted.add(name)
            query = {
                "prefix": prefix,
                "delimiter": delimiter,
                "max-keys": draw.choice([1, 3, 1000]),
            }
            query |= draw.choice([{"list-type": 2, "start-after": after}, {"marker": after}])
            assert (query, list_all(client, **query)) == (query, sorted(wanted, key=str.encode))


def test_a_folder_is_a_page_of_links_but_no_object(served, tmp_path):
    (tmp_path / "d/sub").mkdir(parents=True)
    (tmp_path / 'd/<b>"x.txt').write_text("text")
    with served(tmp_path) as client:
        page = client.ask("d/").body.decode()
        links = re.findall('href="([^"]*)"', page)
        assert links == ["/data/d/%3Cb%3E%22x.txt", "/data/d/sub/"]
        assert "<b>" not in page
        assert client.ask(links[0]).body == b"text"
        assert [client.ask(key, S3, "HEAD").status for key in ("d", "d/")] == [404, 404]


def test_damage_is_served_and_the_original_stays(served, lines):
    whole = (lines / "a.jsonl").read_bytes()
    (lines / "b.jsonl").write_bytes(whole)
    (lines / "link").symlink_to("a.jsonl")
    damage = ["--damage=truncate=100:path=a.jsonl", "--damage=delete:path=b.jsonl"]
    with served(lines, *damage) as client:
        assert client.ask("a.jsonl").body == client.ask("link").body == whole[:100]
        assert client.ask("b.jsonl").status == 404
        assert list_all(client) == ["a.jsonl", "link"]
        assert client.ask("/data?list-type=2").body.count(b"<Size>100<") == 2
    assert [file.get("read") for file in client.record["damage"]] == [True] * 3
    assert (lines / "a.jsonl").read_bytes() == (lines / "b.jsonl").read_bytes() == whole


@pytest.mark.parametrize(("last", "is_read"), [(4999, None), (5000, True)])
def test_damage_is_read_only_by_a_range_that_has_it(served, lines, last, is_read):
    with served(lines, "--damage=zero=10:at=5000") as client:
        client.ask("a.jsonl", {"Range": f"bytes=0-{last}"})
    assert client.record["damage"][0].get("read") == is_read
