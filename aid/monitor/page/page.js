// Builds the page from the report. Strings only ever become text nodes.

const read = (id) => JSON.parse(document.getElementById(id).textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const count = (number) => String(number >= 1000 ? Math.round(number) : Number(number.toPrecision(3)));
const share = (fraction) => `${Math.round(100 * fraction)}%`;

function bytes(size) {
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), 4);
  return `${count(size / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

function time(seconds) {
  if (seconds >= 7200) return `${count(seconds / 3600)} h`;
  if (seconds >= 120) return `${count(seconds / 60)} min`;
  return seconds >= 1 || seconds === 0 ? `${count(seconds)} s` : `${count(seconds * 1e3)} ms`;
}

const COLOURS = ["#2f7ed8", "#e07b00", "#2a9d55", "#c2449f", "#7d64d6", "#0f9fa8", "#a8862a", "#808891"];
const BOX = {width: 560, height: 150, left: 66, right: 24, top: 10, bottom: 22};

function chart({title, unit, limit, lines}, node) {
  const shown = lines.filter(({points}) => points.length > 0);
  if (shown.length === 0) return null;
  const format = {bytes, share, count}[unit];
  const peak = Math.max(...shown.flatMap(({points}) => points.map(([, value]) => value)));
  // A limit that is far away would flatten the lines.
  const isLimitNear = limit > 0 && peak > limit / 4;
  const most = unit === "share" ? 1 : Math.max(peak, isLimitNear ? limit : 0) || 1;
  const end = node.seconds || 1, floor = BOX.height - BOX.bottom;
  const x = (seconds) => BOX.left + (BOX.width - BOX.left - BOX.right) * seconds / end;
  const y = (value) => floor - (floor - BOX.top) * Math.min(value / most, 1);
  const level = (value, kind) => svg("line", {class: kind, x1: x(0), x2: x(end), y1: y(value), y2: y(value)});
  const trace = ({points}, i) => points.length === 1
    ? svg("circle", {cx: x(points[0][0]), cy: y(points[0][1]), r: 2, fill: COLOURS[i % COLOURS.length]})
    : svg("polyline", {class: "trace", stroke: COLOURS[i % COLOURS.length],
      points: points.map(([seconds, value]) => `${x(seconds)},${y(value)}`).join(" ")});
  return html("figure", {},
    html("figcaption", {}, title, limit > 0 && html("span", {class: "note"}, ` (limit ${format(limit)})`)),
    svg("svg", {viewBox: `0 0 ${BOX.width} ${BOX.height}`, role: "img", "aria-label": `${title}, at most ${format(peak)}`},
      [0, most / 2, most].map((value) => [level(value, "grid"),
        svg("text", {x: x(0) - 6, y: y(value) + 4, "text-anchor": "end"}, format(value))]),
      [0, 0.25, 0.5, 0.75, 1].map((part) =>
        svg("text", {x: x(part * end), y: floor + 16, "text-anchor": "middle"}, time(part * end))),
      isLimitNear && level(limit, "limit"),
      node.incidents.map(({at_s, who, what}) =>
        svg("line", {class: "incident", x1: x(at_s), x2: x(at_s), y1: BOX.top, y2: floor}, svg("title", {}, `${who}: ${what}`))),
      shown.map(trace)),
    shown.map(({name}, i) => html("span", {class: "key"},
      html("span", {style: `color: ${COLOURS[i % COLOURS.length]}`}, "■ "), name)));
}

// `columns` maps each heading to what a row shows under it.
function table(heading, rows, columns) {
  return rows.length > 0 && [html("h3", {}, heading), html("div", {class: "scroll"}, html("table", {},
    html("tr", {}, Object.keys(columns).map((name) => html("th", {}, name))),
    rows.map((row) => html("tr", {}, Object.values(columns).map((cell) => html("td", {}, cell(row)))))))];
}

const known = (number) => number >= 0 ? String(number) : "";

function describeNode(node) {
  return [
    table("Deaths and exceptions (dashed in the charts)", node.incidents, {
      When: (row) => time(row.at_s), Who: (row) => html("span", {class: "who"}, row.who),
      On: (row) => row.sample, What: (row) => html("span", {class: "what"}, row.what),
    }),
    html("div", {class: "charts"}, node.charts.map((each) => chart(each, node))),
    table("Loaders", node.loaders, {
      Loader: (row) => row.name, Rank: (row) => known(row.rank), Workers: (row) => known(row.workers),
      Epochs: (row) => row.epochs, Batches: (row) => row.batches, "First batch": (row) => time(row.first_batch_s),
      "Later starts": (row) => time(row.restarts_s), Waiting: (row) => time(row.waited_s),
      "In the step": (row) => time(row.step_s), "Longest wait": (row) => time(row.longest_wait_s),
    }),
    table("Processes, at their last look", node.processes, {
      Process: (row) => row.who, Born: (row) => time(row.born_s),
      End: (row) => row.end && `${row.end} at ${time(row.ended_s)}`, On: (row) => row.sample,
      CPU: (row) => time(row.cpu_s), "Waiting for a CPU": (row) => time(row.cpu_wait_s),
      "I/O wait": (row) => share(row.io_wait_share), Private: (row) => row.mappings > 0 && bytes(row.private_bytes),
      Shared: (row) => bytes(row.shared_bytes), Descriptors: (row) => row.descriptors > 0 && row.descriptors,
      Mappings: (row) => row.mappings > 0 && row.mappings,
    }),
  ];
}

const bullets = (sentences) => html("ul", {}, sentences.map((sentence) => html("li", {}, sentence)));

function describeVerdict(report) {
  const tone = report.kind === "sound" ? "good" : report.confidence === "high" ? "bad" : "unsure";
  const steps = [...report.ask, ...report.remedies];
  return html("section", {class: "verdict", style: `--tone: var(--${tone})`},
    html("h2", {}, `${report.cause} (${report.confidence} confidence): ${report.title}`),
    bullets(report.evidence.map(({text}) => text)),
    steps.length > 0 && [html("h3", {}, "Next steps"), html("ol", {}, steps.map(({text, command}) =>
      html("li", {}, text, command && [" ", html("code", {}, command)])))],
    report.reproduce && html("p", {}, "To see it happen, and the fix work: ", html("code", {}, report.reproduce)));
}

const report = read("report");
fill(document.querySelector("main"), {}, [
  html("p", {class: "note"}, `${report.outcome}.`, !report.final && " The job had not ended when this was written."),
  describeVerdict(report),
  bullets(report.seen),
  report.error && [html("h2", {}, "The first error"), html("pre", {}, report.error)],
  html("details", {}, html("summary", {}, "The text to paste"), html("pre", {}, read("text"))),
  report.stacks.length > 0 && html("h2", {}, "Stacks"),
  report.stacks.map(({who, text}, i) =>
    html("details", i < 2 ? {open: ""} : {}, html("summary", {}, who), html("pre", {}, text || "It gave no Python stack."))),
  report.nodes.map((node, i) => report.nodes.length === 1
    ? [html("h2", {}, "Timelines"), describeNode(node)]
    : html("details", i === 0 ? {open: ""} : {}, html("summary", {}, `Timelines of ${node.name}`), describeNode(node))),
]);
