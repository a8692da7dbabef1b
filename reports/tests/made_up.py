"""Made-up records, for tests of the renderers and for bench/report."""

import json
import sys
from pathlib import Path

OUTCOMES = {"pass": "ok", "avoided": "not-fired", "fail": "hang", "blocked": "error"}
OUTCOMES |= {"inconclusive": "inconclusive", "skip": "unsupported"}


def record(scenario, verdict="pass", subject="ours", shm="64m", family="shm", **members):
    counts = ["lost", "duplicated", "wrong", "skipped", "padded", "unchecked"]
    spec = "batch:fill-shm:when=3"
    return {
        "schema": 1,
        "name": f"{family}/{scenario} [{subject} {shm}]",
        "labels": {"family": family, "scenario": scenario, "subject": subject, "shm": shm},
        "outcome": OUTCOMES[verdict],
        "verdict": verdict,
        "summary": f"the reason for {verdict}",
        "expected": ["ok", "error"],
        "fidelity": "real",
        "findings": [{"text": "a finding", "outcome": None}],
        "command": ["loader"],
        "limits": {"shm": shm},
        "faults": [{"spec": spec, "fired": True, "count": 1, "calls": 32, "first_at_s": 0.03}],
        "damage": [],
        "samples": {"delivered": 256} | dict.fromkeys(counts, 0),
        "checked": "digests",
        "batches": 32,
        "seconds": 0.35,
        "samples_per_s": 812.4,
        "batch_latency_s": {"p50": 0.001, "p99": 0.02, "max": 0.03},
        "recovery_s": 0.01,
        "exit": {"status": 0},
        "shm_peak_bytes": 1 << 20,
        "timeline": {
            "batches": [(i + 1) / 100 for i in range(32)],
            "shm": [[i / 20, i << 18] for i in range(5)],
            "faults": [[0.03, 0]],
        },
        "output_tail": "a line of the subject's output\n" * 30,
        "replay": f"loaderlab run --shm {shm} --fault {spec} --check -- loader",
        "environment": {"loaderlab": "0", "backend": "none", "kernel": "6", "cpus": 2},
    } | members


def skip(scenario, kind, **members):
    return record(scenario, "skip", skip_kind=kind, **members)


def fix(text):
    return {"text": f"to fix: {text}", "outcome": None}


def diagnosis(cause, confidence="high"):
    remedies = [{"text": f"mend {cause}", "command": f"mend --{cause}"}, {"text": "or give up"}]
    return {
        "cause": cause,
        "title": f"about {cause}",
        "confidence": confidence,
        "evidence": [],
        "remedies": remedies,
    }


def many(count):
    verdicts = ["pass"] * 8 + list(OUTCOMES)
    for i in range(count):
        row, column = divmod(i, 8)
        yield record(
            f"scenario {row}",
            verdicts[i % len(verdicts)],
            subject=f"loader{column // 4}",
            shm=["1m", "64m", "256m", "1g"][column % 4],
            family=f"family{row // 100}",
        )


def save(directory, records):
    (directory / "records").mkdir(parents=True)
    for i, each in enumerate(records):
        (directory / "records" / f"{i}.json").write_text(json.dumps(each, indent=1))
    return directory


if __name__ == "__main__":
    save(Path(sys.argv[1]), many(int(sys.argv[2])))
