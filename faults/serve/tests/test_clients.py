"""Real libraries read through the server, with no edit beyond the URL."""

import json
import subprocess
from pathlib import Path

import pytest
from places import LOADERLAB, peer_python

CLIENTS = Path(__file__).with_name("clients.py")


@pytest.mark.parametrize(
    ("reader", "environment", "data"),
    [
        ("boto3", "stores", "jsonl"),
        ("s3fs", "stores", "jsonl"),
        ("fsspec", "stores", "jsonl"),
        ("pyarrow", "stores", "parquet"),
        ("datasets-http", "trainers", "jsonl"),
        ("datasets-s3", "trainers", "parquet"),
        ("webdataset", "torch", "tar"),
        ("litdata", "litdata", None),
        ("streaming-s3", "streaming", None),
    ],
)
def test_it_reads_every_row(tmp_path, reader, environment, data):
    python = peer_python(environment)
    make = [
        LOADERLAB,
        "data",
        "make",
        data,
        "--count=64",
        f"--format={data}".replace("=tar", "=webdataset"),
    ]
    subprocess.run(
        make if data else [python, CLIENTS, "make", environment], cwd=tmp_path, check=True
    )
    words = [
        "run",
        "--serve",
        tmp_path,
        "--page-size=3",
        "--stall=2m",
        "--json=-",
        "--",
        python,
        CLIENTS,
        reader,
    ]
    result = subprocess.run([LOADERLAB, *words], capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    assert f"read {sum(range(64))} 64" in result.stderr
    assert json.loads(result.stdout)["requests"]["gets"] > 0
