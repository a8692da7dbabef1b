# Records to a Markdown table of ci/scoreboard, or to nothing if one of the subjects among
# $words has not run. $apart has the families that have tables of their own, each as FAMILY/.

def has_run: .verdict != "skip" or .skip_kind == "advice";

def cell:
  if . == null or (has_run | not) then ""
  elif .verdict == "skip" then "advice"
  else ({fail: "**\(.outcome)**", pass: .outcome}[.verdict] // .verdict)
    + ({injected: " †", simulated: " ‡"}[.fidelity] // "")
  end;

def row: "| " + join(" | ") + " |";

def title: "\(.labels.family): \(.labels.scenario)" | gsub("(?<c>[|\\\\*_<`])"; "\\\(.c)");

def share(member): map(.named[member] | values) | "\(map(select(.)) | length) of \(length)";

def count(verdicts): map(select(.verdict | IN(verdicts))) | length | tostring;

def is_for_this_table:
  "\(.labels.family)/"
  | if $words | contains("/") then IN($words | splits(" ")) else IN($apart | splits(" ")) | not end;

(reduce (.[] | select(is_for_this_table)) as $record ({}; .[$record.name] = $record) | [.[]]) as $latest
| ($words | split(" ") | map(select(endswith("/") | not)) | map(. as $subject | $latest | map(select(.labels.subject == $subject)))) as $columns
| select($columns | all(any(.verdict != "skip")))
| ($columns | add)
| (["Scenario"] + ($columns | map("\(.[0].labels.subject) \(.[0].suite.version)")) | row),
  ("|---" * ($columns | length + 1) + "|"),
  (map(select(.labels.subject != "reference" and has_run))
    | sort_by(.labels.family, .suite.position)
    | reduce (.[] | title) as $title ({}; .[$title] = true)
    | keys_unsorted[] as $title
    | [$title] + ($columns | map(map(select(title == $title))[0] | cell)) | row),
  (["*passed, of all scenarios*"] + ($columns | map(count("pass", "avoided"))) | row),
  (["*failed*"] + ($columns | map(count("fail"))) | row),
  (["*errors that named the cause*"] + ($columns | map(share("cause"))) | row),
  (["*errors that named the bad file*"] + ($columns | map(share("file"))) | row)
