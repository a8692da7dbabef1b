// What a trial looked like: a wrong image, its ranks, a restart's runs, and its memory over time.

const plural = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;
const viewNote = (...words) => html("p", {class: "note"}, words);

// Only base64 gets into an address.
function thumbnail({png}, words) {
  if (!/^[A-Za-z0-9+/]+=*$/.test(png)) return html("p", {}, "This thumbnail is damaged.");
  return html("img", {src: `data:image/png;base64,${png}`, alt: words});
}

function pictureBox(kind, title, content, lines) {
  return html("figure", {class: kind}, html("div", {class: "picture"}, content),
    html("figcaption", {}, html("b", {}, title), lines.filter(Boolean).map((line) => html("div", {}, line))));
}

function imageView({wrong_image: {id, stream, field, trial, control, no_control: gap, differs}}) {
  const shown = (kind, title, side) => pictureBox(kind, title, thumbnail(side, title), [...side.array.split(", "), side.values]);
  const isAlike = control && trial.array.split(",")[0] === control.array.split(",")[0];
  return [
    viewNote(id === null ? "A sample with no ID" : `Sample ${id}`, ` in stream ${stream}`, field && `, field ${field}`, ". ",
      control && id === null && "Beside it is the control's from the same place, which the trial never delivered. ",
      differs === false && "The image is the control's, bit for bit: what is wrong is in another field. ",
      differs && trial.png === control.png && "The images differ by less than a thumbnail shows."),
    html("div", {class: "pictures"},
      shown("wrong", "✗ The trial delivered", trial),
      control ? shown("right", "The control delivered", control)
        : pictureBox("right", "The control's", html("p", {}, `Not shown: ${gap}.`), []),
      differs && isAlike && pictureBox("apart", "Where they differ",
        html("div", {class: "difference"}, thumbnail(control, ""), thumbnail(trial, "Their difference")),
        ["computed here, 4 times brighter"])),
  ];
}

// For the top of the page, since whoever passes the page on may never open that trial.
function imagesNotice() {
  if (!byId("records").textContent.includes('"wrong_image":{')) return null;
  return html("p", {class: "note", id: "images-notice"},
    "This page holds thumbnails of wrong samples, at most 64 pixels wide. They are your data. ",
    "To share it without them, run ", html("code", {}, "loaderlab report DIR --no-images --out OTHER"), ".");
}

function ranksTable({ranks, competed}) {
  const most = Math.max(1, ...ranks.map(({samples}) => samples));
  const cell = (isAmiss, ...content) => html("td", isAmiss ? {class: "amiss"} : {}, content);
  const aside = (words) => words && html("small", {}, words);
  const versus = (own, due) => aside(typeof due === "number" && due !== own && `the control had ${due}`);
  const share = ({samples}) => html("div", {class: "share", style: `width: ${4.5 * samples / most}rem`});
  const others = (rank) => (rank.shared_with ?? []).flatMap((count, i) => count > 0 ? [`${count} with rank ${ranks[i].name}`] : []);
  const rows = [
    ["samples", (rank) => cell(false, rank.samples, share(rank), versus(rank.samples, rank.control_samples))],
    ["batches", (rank) => cell(false, rank.batches, versus(rank.batches, rank.control_batches))],
    ...["skipped", "padded"].filter((kind) => ranks.some((rank) => rank[kind] > 0))
      .map((kind) => [kind, (rank) => cell(false, rank[kind] ?? 0)]),
    ["on another rank too", (rank) => cell(rank.shared > 0, rank.shared ?? "not counted",
      others(rank).slice(0, 3).map(aside), aside(others(rank).length > 3 && `and ${others(rank).length - 3} more ranks`))],
    ranks.some((rank) => rank.same_index > 0) && ["same index on another rank, with other contents", (rank) => cell(false, rank.same_index ?? 0)],
    ["how it ended", (rank) => cell(rank.failed, rank.ended,
      aside(typeof rank.ended_at_s === "number" && (competed ? orderOfEnd(ranks, rank) : `at ${formatSeconds(rank.ended_at_s)}`)))],
  ];
  return html("div", {class: "scroll"}, html("table", {class: "ranks"},
    html("thead", {}, html("tr", {}, html("th"), ranks.map(({name}) => html("th", {scope: "col"}, `rank ${name}`)))),
    html("tbody", {}, rows.filter(Boolean).map(([name, draw]) => html("tr", {}, html("th", {scope: "row"}, name), ranks.map(draw))))));
}

function orderOfEnd(ranks, {ended_at_s: time}) {
  const earlier = ranks.filter((other) => typeof other.ended_at_s === "number" && other.ended_at_s < time).length;
  return earlier === 0 ? "first" : `after ${plural(earlier, "other")}`;
}

const ranksView = (record) => [ranksTable(record),
  viewNote("Samples and batches are those of all its loaders, epochs and runs. A sample is on another rank too if both ",
    "delivered it in the same epoch; padding and validation do not count.",
    record.ranks.length >= 64 && " Only 64 ranks are kept.")];

const RUNS = {left: 70, right: 30, top: 22, row: 50, bar: 16};

// The axis counts the job's batches, so a run begins where it went on from.
function restartChart({resume: {restarts, runs, control_batches: due = 0, epoch_ends: epochs = [], lost_from: lost = []}, samples}) {
  const starts = runs.map(({left_out: gap = 0}, i) => i === 0 ? 0 : gap + (restarts[i - 1].resumed_after ?? restarts[i - 1].died_after));
  const end = Math.max(1, due, ...runs.map(({batches}, i) => starts[i] + batches));
  const x = (batch) => RUNS.left + (plotWidth() - RUNS.left - RUNS.right) * batch / end;
  const y = (row) => RUNS.top + row * RUNS.row, used = new Set();
  const bar = (kind, row, from, to, words) => to > from && used.add(kind) &&
    svg("rect", {class: kind, x: x(from), y: y(row), width: Math.max(x(to) - x(from), 2), height: RUNS.bar},
      svg("title", {}, words ?? `batches ${from + 1} to ${to}`));
  const marks = (kind, row, start, points) => points.map(([batch, count]) =>
    bar(kind, row, start + batch - 1, start + batch, `batch ${start + batch}: ${plural(count, "sample")} ${kind}`));
  // Words go right of their mark if there is room, and else end at it, or as near as they fit.
  const label = (batch, height, words, kind = "") => {
    const room = 6.8 * words.length, fits = x(batch) + room < plotWidth();
    return svg("text", {class: kind, x: fits ? x(batch) + 4 : Math.min(Math.max(x(batch) - 4, room), plotWidth()), y: height,
      "text-anchor": fits ? "start" : "end"}, words);
  };
  const name = (row, words) => svg("text", {class: "lane-name", x: RUNS.left - 10, y: y(row) + 12, "text-anchor": "end"}, words);
  const drawRun = ({batches, repeated = []}, i) => {
    const row = i + 1, start = starts[i], stop = start + batches, before = restarts[i - 1], after = restarts[i];
    const kept = Math.max(start, Math.min(stop, after?.resumed_after ?? stop));
    const saved = before?.resumed_after ?? start;
    const from = before?.checkpoint ? `from ${before.checkpoint}` : saved > 0 ? "resumed" : "from nothing";
    return [name(row, `run ${row}`),
      bar("kept", row, start, kept), before && bar("replay", row, start, Math.min(kept, before.died_after)),
      bar("undone", row, kept, stop), marks("repeated", row, start, repeated),
      before && before.resumed_after === null && label(start, y(row) + 12, "no batch showed where it went on"),
      before && before.resumed_after !== null && [
        svg("line", {class: "checkpoint", x1: x(saved), x2: x(saved), y1: y(row - 1), y2: y(row) + RUNS.bar + 3}),
        label(saved, y(row) + RUNS.bar + 14, from + (saved > 0 ? `, after batch ${saved}` : ""))],
      after && [svg("line", {class: "fault", x1: x(stop), x2: x(stop), y1: y(row) - 4, y2: y(row) + RUNS.bar + 4}),
        label(stop, y(row) - 7, `✗ ${after.ended} after batch ${after.died_after}`, "kill")]];
  };
  const bottom = y(runs.length + 1) - 6, step = Math.ceil(100 * end / plotWidth());
  const ticks = Array.from({length: Math.floor(end / step) + 1}, (_, i) => i * step);
  const plot = svg("svg", {class: "plot runs", viewBox: `0 0 ${plotWidth()} ${bottom + 24}`, role: "img",
    "aria-label": "The batches of the control and of each run, on one axis"},
  name(0, "control"), bar("due", 0, 0, due), marks("lost", 0, 0, lost),
  epochs.map((batch) => svg("line", {class: "epoch", x1: x(batch), x2: x(batch), y1: y(0), y2: y(0) + RUNS.bar})),
  epochs.length > 0 && epochs.length < plotWidth() / 90 && [0, ...epochs].map((batch, i) => svg("text", {x: x(batch) + 2, y: y(0) - 5}, `epoch ${i + 1}`)),
  runs.map(drawRun), svg("line", {class: "grid", x1: x(0), x2: x(end), y1: bottom, y2: bottom}),
  svg("text", {x: RUNS.left - 16, y: bottom + 16, "text-anchor": "end"}, "batch"),
  ticks.map((batch) => svg("text", {x: x(batch), y: bottom + 16, "text-anchor": "middle"}, String(batch))));
  const meanings = {kept: "trained on", undone: "undone by the restart", replay: "lawful replay",
    lost: `lost: the control had them there (${plural(samples.lost, "sample")})`,
    repeated: `repeated (${plural(samples.duplicated, "sample")})`};
  return [plot,
    chartKey(Object.entries(meanings).filter(([kind]) => used.has(kind))
      .map(([kind, words]) => [svg("rect", {class: kind, width: 22, height: 10}), words]))];
}

function restartView(record) {
  const {restarts, runs, lost = [], repeated = []} = record.resume;
  const named = [["lost", lost], ["repeated", repeated]].filter(([, ids]) => ids.length > 0);
  const list = (ids) => ids.slice(0, 40).join(", ") + (ids.length > 40 ? `, and more in the record` : "");
  return [
    runs && [restartChart(record), viewNote("Batches are those of its largest loader, on one rank.",
      runs.map(({passed_over: passed}, i) => passed > 0 &&
        ` Run ${i + 1} first fetched ${plural(passed, "batch", "batches")} that it did not train on.`),
      Math.max(lost.length, repeated.length) >= 1000 && " Only the first 1,000 samples of each kind are marked.")],
    !runs && grid(["Run", "It", "After batch", "The next went on after", "From"],
      restarts.map((r, i) => [i + 1, r.ended, r.died_after, r.resumed_after ?? "not known", r.checkpoint ?? ""])),
    grid(["Kind", "Samples"], named.map(([kind, ids]) => [kind, list(ids)])),
  ];
}

const isOf = (record, family) => record.labels?.family === family;

// `tells` is whether the view shows what went wrong, and `brief` is its form for under a finding.
const VIEWS = [
  {name: "image", title: "The wrong image", has: (record) => record.wrong_image?.trial, tells: () => true,
    brief: imageView, draw: (record) => [imageView(record), viewNote("Each is the sample as the loop got it, shrunk to ",
      "64 pixels at most. Values other than bytes are drawn on the control's scale. These are your data: ",
      html("code", {}, "--images off"), " keeps them out of records and pages.")]},
  {name: "restart", title: "The runs", has: (record) => record.resume?.restarts, tells: (record) => record.resume.runs,
    brief: restartChart, draw: restartView},
  {name: "ranks", title: "Ranks side by side", has: (record) => record.ranks, brief: ranksTable, draw: ranksView,
    tells: ({ranks}) => ranks.some((rank) => rank.failed || rank.shared > 0 || rank.same_index > 0 || rank.batches !== ranks[0].batches)},
  {name: "timeline", title: "Batches and memory over time", has: (record) => record.timeline,
    tells: (record) => isOf(record, "memory") || record.oom_killed,
    brief: (record) => timelineChart(record, true), draw: (record) => timelineChart(record)},
];

const viewsOf = (record) => VIEWS.filter(({has}) => has(record));

// For the dialog: one part for each view.
const viewPart = (name) => (record) => viewsOf(record).filter((view) => view.name === name)
  .map(({title, draw}) => html("section", {class: "view", id: `view-${name}`}, html("h3", {}, title), draw(record)));

function viewLinks(line) {
  return html("span", {class: "view-links"}, viewsOf(recordAt(line))
    .map(({name, title}) => html("a", {href: `#trial-${line + 1}/${name}`}, title)));
}

// The view that shows what went wrong in that trial, or null.
function viewPreview(line) {
  const record = recordAt(line), view = viewsOf(record).find(({tells}) => tells(record));
  return view ? html("div", {class: "view-preview"}, buildPart(view.brief, record)) : null;
}

fill(document.querySelector("header"), {}, [imagesNotice()]);
