// What stands above the matrix: what to fix, and the notes on each subject.

const PROBLEMS_UNFOLDED = 10;
const SCENARIOS_UNFOLDED = 5;

const folded = (title, body) => html("details", {}, html("summary", {}, title), body);

function problemItem({headline, advice, scenarios, cause, remedies, command, record}) {
  const {replay, varied = []} = recordAt(record), more = scenarios.slice(SCENARIOS_UNFOLDED);
  const line = (label, words) => html("p", {}, html("b", {}, `${label}: `), words);
  return html("li", {},
    html("a", {class: advice ? "inconclusive" : "fail", href: `#trial-${record + 1}`}, headline),
    bullets(scenarios.slice(0, SCENARIOS_UNFOLDED)),
    more.length > 0 && folded(`and ${more.length} more`, bullets(more)),
    varied.map((change) => line("Varied", change)),
    cause && line("Cause", cause),
    remedies.map((remedy) => line("To fix", remedy)),
    command && html("pre", {}, command),
    replay && folded("Replay", html("pre", {}, replay)));
}

function listProblems(problems) {
  if (problems.length === 0) return;
  const items = problems.map(problemItem), more = items.slice(PROBLEMS_UNFOLDED);
  fill(byId("problems"), {}, [
    html("h2", {}, "What to fix"),
    html("ol", {}, items.slice(0, PROBLEMS_UNFOLDED)),
    more.length > 0 && folded(`and ${more.length} more problems`, html("ol", {start: PROBLEMS_UNFOLDED + 1}, more)),
  ]);
}

function listSubjects(found, inapplicable) {
  fill(byId("found"), {}, found.map(({heading, lines}) => [html("h2", {}, heading), bullets(lines)]));
  fill(byId("inapplicable"), {}, inapplicable.map(({heading, lines}) => folded(heading, bullets(lines))));
}
