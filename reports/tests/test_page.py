"""report.html, in Chromium."""

import re
import subprocess

import made_up
import pytest
from driver import Page
from places import LOADERLAB

THREAD = {"pid": 7, "tid": 8, "name": "w", "role": "worker", "state": "S", "waits_in": "futex"}
RECORDS = [
    made_up.record("it fills up", shm="1g"),
    made_up.record(
        "it fills up",
        "fail",
        threads=[THREAD],
        diagnosis={"cause": "shm-exhausted", "confidence": "high", "evidence": ["Bus error"]},
    ),
    made_up.record("it fills up", "skip", subject="theirs"),
    made_up.record("a copy fails", family="pin", fidelity="simulated"),
]


def test_a_row_of_several_fidelities_gives_each_cell_its_own(show):
    page = show([made_up.record("a", "fail"), made_up.record("a", shm="1g", fidelity="simulated")])
    assert page.texts(".cell small:last-child") == ["real", "simulated"]


def test_the_matrix_says_each_verdict_in_words(show):
    page = show(RECORDS)
    assert page.texts("#totals") == ["2 passed, 1 failed, 1 skipped"]
    assert page.texts("thead th")[4:] == [
        "shm",
        "ours 64m",
        "ours 1g",
        "checked",
        "fidelity",
    ]
    assert page.texts(".cell span") == ["✓ pass: ok", "✗ fail: hang", "✓ pass: ok"]
    assert page.texts(".checked") == ["digests", "digests"]
    assert page.texts(".fidelity") == ["simulated", "real"]
    assert page.texts("#throughput .figure") == ["812/s"] * 2
    assert page.texts("#latency .figure") == ["30 ms"] * 3


def test_filters_narrow_the_matrix_and_the_charts(show):
    page = show([*RECORDS, made_up.record("another", subject="theirs")])
    page.one("#search").send_keys("FILLS")
    assert page.texts("#shown") == ["3 of 5 trials"]
    page.one("#verdicts .pass").click()
    assert page.texts(".cell span") == ["✗ fail: hang", "○ skip"]
    assert page.texts("#throughput .figure") == []
    page.one("select[name=subject]").send_keys("theirs")
    assert page.texts(".cell span") == ["○ skip"]


def test_a_cell_opens_its_trial(show):
    page = show(RECORDS)
    page.one(".cell.fail").click()
    shown = page.one("dialog").text
    for words in (RECORDS[1]["name"], "not accept", "making progress", "real limits", "futex"):
        assert words in shown
    assert "shm-exhausted (high confidence)" in shown
    assert page.texts("#replay") == [RECORDS[1]["replay"]]
    assert page.texts("#output") == [RECORDS[1]["output_tail"]]
    assert page.texts("#timeline .fault-name") == ["F1"]
    assert len(page.texts("#timeline .trace")) == 2
    assert page.texts(".problem") == []
    page.one("dialog button").click()
    assert not page.one("dialog").is_displayed()


def test_a_restart_shows_both_runs_and_the_samples_that_it_lost(show):
    restart = {"at_s": 0.2, "ended": "died of SIGKILL", "died_after": 8, "resumed_after": 6}
    resume = {"restarts": [{**restart, "checkpoint": "<b>last.pt"}], "lost": ["<i>7", "9"]}
    page = show([made_up.record("a", "fail", resume=resume)])
    page.one(".cell.fail").click()
    assert page.texts("#timeline .run-name") == ["run 1", "run 2"]
    assert "died of SIGKILL 8 6 <b>last.pt" in page.one("dialog").text
    assert "lost <i>7, 9" in page.one("dialog").text


def test_a_trial_that_competed_shows_no_timing(show):
    page = show([made_up.record("a", competed=True), made_up.record("b", "fail", competed=True)])
    page.one(".cell.pass").click()
    assert page.texts(".cell small, .figure") == []
    assert "it shared the CPUs" in page.one("dialog").text
    assert not re.search(r"\d( [mµ]?s\b|/s)", page.texts("dialog")[0])
    assert page.texts("#timeline .fault-name") == ["F1"]
    assert page.texts("#timeline .tick")[::4] == ["0%", "100%"]


@pytest.mark.parametrize("competed", [False, True])
def test_the_memory_chart_of_a_finding_has_a_time_axis(show, competed):
    page = show([made_up.record("a", "fail", family="memory", competed=competed)])
    ticks = page.texts(".view-preview .tick")
    assert len(ticks) == 5
    assert all(re.search(r"\d [mµ]?s$", tick) for tick in ticks[1:])


def test_the_gates_decision_stands_beside_the_verdict(browser, tmp_path):
    gate = [LOADERLAB, "gate", "--baseline", tmp_path / "baseline.txt"]
    old = made_up.save(tmp_path / "old", [made_up.record("a")])
    new = made_up.save(tmp_path / "new", [made_up.record("a", outcome="error")])
    subprocess.run([*gate, old, "--update"], check=True)
    assert subprocess.run([*gate, new, "--out", new], check=False).returncode == 1
    browser.get((new / "report.html").as_uri() + "#trial-1")
    page = Page(browser)
    assert page.texts(".cell.fail span") == ["✗ worse: pass: error"]
    assert "its outcome is worse" in page.texts("#problems a")[0]
    assert page.texts(".badge") == ["✓ pass", "✗ the gate fails"]


def test_it_opens_with_the_command_the_verdict_and_the_findings(show):
    ours = {"subject": "command", "command": ["python", "train.py"]}
    members = {"diagnosis": made_up.diagnosis("x"), "varied": ["no workers"], "faults": []}
    failed = [made_up.record("b", "fail", shm=shm, **members, **ours) for shm in ("1m", "1g")]
    advice = made_up.skip("a", "advice", summary="with spawn: it exits", **ours)
    page = show([*failed, advice, made_up.record("c", "blocked", **ours)])
    assert page.one("body").text.splitlines()[1:3] == [
        "python train.py",
        "✗ FAIL: 1 problem to fix, and 1 open question",
    ]
    assert page.texts("#problems h2, #problems h3") == [
        "What to fix",
        "1. FAIL (hang): about x",
        "What could not be judged",
        "2. blocked: the reason for blocked",
        "Advice, which fails nothing",
        "3. advice: with spawn: it exits",
    ]
    assert page.one(".finding dl").text.splitlines() == [
        *("Seen", "the reason for fail", "Cause", "x (high confidence)"),
        *("In", "shm/b [command 1m, 1g]", "Varied"),
        "no workers; it was seen only when loaderlab changed the script like this",
        *("To fix", "mend x", "mend --x", "Replay", failed[0]["replay"], "Copy"),
    ]
    assert page.texts("tbody th") == ["b (varied)", "c"]
    assert page.one("#problems").rect["y"] < page.one("#matrix").rect["y"]
    page.one(".cell.fail").click()
    assert page.texts("#varied li") == ["no workers"]
    assert page.texts("#remedy p") == ["mend x"]


def test_a_finding_shows_the_view_that_tells_and_links_to_it(show):
    page = show([made_up.record("a", "fail", outcome="killed", oom_killed=True)])
    assert page.one(".finding .view-preview").is_displayed()
    assert page.one(".finding .view-links a").get_attribute("href").endswith("#trial-1/timeline")


def test_it_says_why_an_honest_error_passes(show):
    page = show([made_up.record("a", outcome="error"), made_up.record("b", "fail")])
    assert "1 passed with an honest error: the job met" in page.one("#verdict").text
    page.one(".cell.pass").click()
    assert page.one("#why").text.startswith("It passes with an honest error: the job met")


def test_the_keyboard_reaches_a_finding_its_replay_line_and_the_matrix(show, browser):
    from selenium.webdriver import Keys
    from selenium.webdriver.support.wait import WebDriverWait

    def press(key):
        browser.switch_to.active_element.send_keys(key)
        return browser.switch_to.active_element

    page = show([made_up.record("a", "fail")])
    assert press(Keys.TAB).text == "Go to the matrix"
    finding = press(Keys.TAB)
    press(Keys.ENTER)
    WebDriverWait(browser, 30).until(lambda _: page.one("dialog").is_displayed())
    assert press(Keys.ESCAPE) == finding
    while press(Keys.TAB).text != "Copy":
        assert browser.switch_to.active_element.tag_name != "body"
    press(Keys.ENTER)
    selected = browser.execute_script("return getSelection().toString()")
    assert selected.strip() == page.texts(".replay")[0]
    page.one("#verdict a").send_keys(Keys.ENTER)
    assert browser.switch_to.active_element.text == "Every trial that ran"


def test_a_narrow_window_scrolls_only_the_matrix_sideways(show, browser):
    long = {"command": ["x" * 200], "replay": "y" * 300, "summary": "z" * 200}
    page = show([made_up.record("a", verdict, "command", **long) for verdict in ("fail", "skip")])
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    width = page.one("html").get_property("scrollWidth")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 360


def test_the_three_usual_sizes_fit_a_laptops_window(show):
    page = show([made_up.record("a", "fail", shm=shm) for shm in ("1m", "64m", "1g")])
    assert page.one("#matrix table").rect["width"] < 1200 - 2 * 24 - 20


def test_a_long_list_of_problems_is_folded(show):
    alike = [made_up.record(f"s{n}", "fail", family="a") for n in range(7)]
    page = show(alike + [made_up.record("a", "fail", subject=f"s{n}") for n in range(11)])
    assert len(page.texts("#problems h3")) == 12
    assert page.texts("#problems summary") == ["a/s0 [ours 64m], and 6 more", "and 2 more findings"]


def test_what_was_not_run_has_its_reason_and_what_does_not_apply_is_folded_away(show):
    places = [{"family": "pin"}, {"shm": "1m"}, {}]
    moot = [made_up.skip("a", "inapplicable", summary="no workers", **place) for place in places]
    partly = [made_up.skip("b", "inapplicable"), made_up.record("b", "fail", shm="1g")]
    held_up = made_up.record("d", "skip", summary="it has no data: give --data")
    page = show([*moot, *partly, held_up, made_up.record("c", suite={"found": ["it reads JPEGs"]})])
    assert page.texts("#totals") == ["1 passed, 1 failed, 1 skipped"]
    assert page.texts("th") == ["shm", "ours 64m", "ours 1g", "checked", "fidelity", "b", "c"]
    assert page.texts("td")[:2] == ["", "✗ fail: hang"]
    assert page.one("#held-up").text.splitlines() == [
        "1 scenario could not be run on ours",
        "Not run: it has no data. Give --data.",
        "shm/d",
    ]
    assert page.one("#inapplicable").text == "2 scenarios do not apply to ours"
    assert page.texts("#inapplicable p") == ["Not run: no workers."]
    assert page.one("#found").text == "What the suite found out about ours\nit reads JPEGs"
    page.one(".cell.fail").click()
    assert page.texts("#trial-name") == ["shm/b [ours 1g]"]


def test_a_link_opens_its_trial(show):
    assert show(RECORDS, "#trial-3").texts("#trial-name") == ["shm/it fills up [ours 1g]"]


def test_it_follows_the_light_or_dark_setting(show, browser):
    page = show(RECORDS)
    for scheme, light in (("dark", False), ("light", True)):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        colour = page.one("body").value_of_css_property("background-color")
        assert (int(colour.split(",")[1]) > 128) == light


def test_hostile_text_stays_text(show, browser, hostile):
    texts = dict.fromkeys(["summary", "replay", "output_tail"], hostile)
    damage = [{"path": hostile, "kind": "empty"}]
    page = show([made_up.record(hostile, "fail", *[hostile] * 3, damage=damage, **texts)])
    page.one(".cell").click()
    assert page.texts("#output, #replay, #summary, tbody th") == [hostile] * 4
    assert browser.title == "loaderlab report"
    assert page.texts("img") == []


def test_hostile_text_stays_text_above_the_matrix(show, browser, hostile):
    hostile = "".join(filter(str.isprintable, hostile))
    members = {"varied": [hostile], "suite": {"found": [hostile]}}
    failed = made_up.record("a", "fail", hostile, findings=[made_up.fix(hostile)], **members)
    page = show([failed, made_up.skip("b", "inapplicable", subject=hostile, summary=hostile)])
    page.one(".cell").click()
    assert page.texts("#found li, #varied li") == [hostile] * 2
    assert page.texts("#tested code") == [hostile]
    assert page.texts("#problems .remedy") == [f"{hostile}."]
    assert page.texts("#inapplicable p") == [f"Not run: {hostile}."]
    assert browser.title == "loaderlab report"
    assert page.texts("img") == []


def test_ten_thousand_records_are_shown_a_part_at_a_time(show):
    page = show(made_up.many(10_000))
    assert len(page.texts("tbody tr")) == 200
    page.one("#more").click()
    assert len(page.texts("tbody tr")) == 400
    page.one("#search").send_keys("1249")
    assert page.texts("tbody th") == ["scenario 1249"]
    page.one("td:nth-child(9) .cell").click()
    assert page.texts("#trial-name") == ["family12/scenario 1249 [loader1 1g]"]
