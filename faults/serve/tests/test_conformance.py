"""The same questions to our server and to SeaweedFS, and --serve URL in front of the latter."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest
from conftest import STORE_CREDENTIALS
from places import LOADERLAB, peer_python

QUESTIONS = Path(__file__).with_name("s3_questions.py")


def run(*words, status=0, **env):
    result = subprocess.run(
        words, env={**os.environ, **env}, capture_output=True, text=True, timeout=600
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def trial(source, *words, status=0, **env):
    return run(LOADERLAB, "run", "--stall=2m", "--serve", source, *words, status=status, **env)


@pytest.fixture(scope="module")
def python():
    return peer_python("stores")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, store, python):
    root = tmp_path_factory.mktemp("bucket")
    draw = random.Random(1)
    sizes = {"top.bin": 70000, "empty": 0, "odd/a b+c&é=%.txt": 5, "shards/more/x.tar": 3}
    for name, size in {**sizes, **{f"shards/{i}.tar": 100 + i for i in range(5)}}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(draw.randbytes(size))
    for bucket in ("private", "open"):
        run(python, QUESTIONS, "fill", bucket, root, AWS_ENDPOINT_URL=store, **STORE_CREDENTIALS)
    return root


@pytest.fixture(scope="module")
def answers(folder, store, python):
    asked = run(python, QUESTIONS, "ask", "private", AWS_ENDPOINT_URL=store, **STORE_CREDENTIALS)
    assert len(asked.stdout.splitlines()) == 35
    return asked.stdout.splitlines()


def test_a_folder_answers_as_a_real_store_does(folder, answers, python):
    assert trial(folder, "--", python, QUESTIONS, "ask", "data").stderr.splitlines() == answers


@pytest.mark.parametrize(
    ("path", "bucket"), [("", "private"), ("/private", "private"), ("/private/", "data")]
)
def test_a_url_answers_as_its_server_does(store, answers, python, path, bucket):
    asked = trial(store + path, "--", python, QUESTIONS, "ask", bucket, **STORE_CREDENTIALS)
    assert asked.stderr.splitlines() == answers


def test_a_public_bucket_needs_no_credentials(store, answers, python):
    asked = trial(store, "--", python, QUESTIONS, "ask", "open", AWS_ACCESS_KEY_ID="")
    assert asked.stderr.splitlines() == answers


def test_a_script_may_sign_for_itself(store, answers, python):
    own = [f"--env={name}={value}" for name, value in STORE_CREDENTIALS.items()]
    assert (
        trial(store, *own, "--", python, QUESTIONS, "ask", "private").stderr.splitlines() == answers
    )


@pytest.mark.usefixtures("folder")
def test_the_trial_gets_neither_the_credentials_nor_the_server(store, python):
    script = f"""
import os, socket, boto3
print(os.environ["AWS_SECRET_ACCESS_KEY"] == "tester" + "-password")
print(socket.socket().connect_ex(("127.0.0.1", {store.rsplit(":", 1)[1]})) == 0)
s3 = boto3.client("s3")
for call, arguments in [
    (s3.get_object, dict(Bucket="private", Key="shards/0.tar")),
    (s3.list_objects_v2, dict(Bucket="private", Prefix="shards/")),
    (s3.get_object, dict(Bucket="private", Key="top.bin")),
    (s3.list_objects_v2, dict(Bucket="private")),
    (s3.get_object, dict(Bucket="open", Key="shards/0.tar")),
    (s3.delete_object, dict(Bucket="private", Key="shards/0.tar")),
]:
    try:
        print(call(**arguments)["ResponseMetadata"]["HTTPStatusCode"])
    except s3.exceptions.ClientError as error:
        print(error.response["ResponseMetadata"]["HTTPStatusCode"])
"""
    said = trial(f"{store}/private/shards", "--", python, "-c", script, **STORE_CREDENTIALS).stderr
    assert " ".join(said.split()) == "False False 200 200 403 403 403 405"


FAULTS = [
    ("status=503:when=1", None),
    ("status=503:request=next-page", "SlowDown"),
    ("cut:path=top.bin", "IncompleteRead"),
    ("replace", "FileExpired"),
]


@pytest.mark.parametrize(
    ("is_real", "fault", "error"),
    [(is_real, *each) for is_real in (False, True) for each in FAULTS]
    + [(False, "flip:path=top.bin", "FlexibleChecksumError")],  # SeaweedFS sends no checksum
)
def test_faults_reach_real_clients(folder, store, python, tmp_path, is_real, fault, error):
    script = """
import boto3, botocore.config, s3fs
s3 = boto3.client("s3", config=botocore.config.Config(retries={"max_attempts": 1}))
assert len(list(s3.get_paginator("list_objects_v2").paginate(Bucket="data"))) == 3
s3.get_object(Bucket="data", Key="top.bin")["Body"].read()
with s3fs.S3FileSystem().open("data/top.bin", cache_type="none") as file:
    file.read(10), file.read(10)
"""
    options = ["--page-size=4", f"--fault=http:{fault}", f"--json={tmp_path}/record.json"]
    options += ["--expect=error", f"--expect-output={error}"] if error else []
    trial(
        f"{store}/private" if is_real else folder,
        *options,
        "--",
        python,
        "-c",
        script,
        **STORE_CREDENTIALS,
    )
    assert json.loads((tmp_path / "record.json").read_text())["faults"][0]["fired"]
