// Throughput and latency across trials, and the timeline of one.

const CHART_ROWS = 30;

const percent = (fraction) => `${100 * fraction}%`;

// `draw` gives a trial's marks and its figure. The filters choose which trials there are.
function chart(trials, order, draw, axis = []) {
  if (trials.length === 0) return html("p", {class: "note"}, "None of the trials shown has this figure.");
  const rows = trials.slice(0, CHART_ROWS).map((trial) => {
    const [marks, figure] = draw(trial);
    return [
      html("button", {type: "button", title: `${trial.family}/${trial.title}`, click: () => openTrial(trial.line)},
        html("span", {}, `${trial.family}: ${trial.title}`),
        html("small", {}, trial.heading, trial.fidelity !== "real" && `, ${trial.fidelity}`)),
      svg("svg", {"aria-hidden": "true"}, marks),
      html("span", {class: "figure"}, figure),
    ];
  });
  const foot = axis.length > 0 && [html("span"), svg("svg", {}, axis), html("span")];
  return html("div", {}, html("div", {class: "chart"}, rows, foot), trials.length > CHART_ROWS &&
    html("p", {class: "note"}, `The ${CHART_ROWS} ${order} of ${trials.length}; filter to see others.`));
}

// Trials with no fault come first: they are what the others are compared with.
function throughputChart(all) {
  const isHealthy = (trial) => Number(trial.family === "healthy");
  const trials = all.filter((trial) => trial.rate > 0)
    .sort((a, b) => isHealthy(b) - isHealthy(a) || (isHealthy(a) ? 0 : a.rate - b.rate));
  const most = Math.max(...trials.slice(0, CHART_ROWS).map((trial) => trial.rate));
  return chart(trials, "healthy or slowest", (trial) => [
    svg("rect", {class: "data", y: 3, height: 12, width: percent(Math.max(trial.rate / most, 0.004))}),
    formatRate(trial.rate),
  ]);
}

function latencyChart(all) {
  const trials = all.filter((trial) => trial.latency?.max > 0).sort((a, b) => b.latency.max - a.latency.max);
  const shown = trials.slice(0, CHART_ROWS), exponent = (seconds) => Math.log10(Math.max(seconds || 0, 1e-6));
  const low = Math.floor(Math.min(...shown.map((trial) => exponent(trial.latency.p50))));
  const high = Math.max(low + 1, Math.ceil(Math.max(...shown.map((trial) => exponent(trial.latency.max)))));
  const at = (seconds) => percent((exponent(seconds) - low) / (high - low));
  const decades = shown.length > 0 ? Array.from({length: high - low + 1}, (_, i) => 10 ** (low + i)) : [];
  const mark = (seconds, shape) => svg("text", {class: "data", x: at(seconds), y: 13, "text-anchor": "middle"}, shape);
  const labelled = decades.filter((_, i) => i % Math.ceil(decades.length / 4) === 0);
  return chart(trials, "worst", ({latency}) => [[
    decades.map((seconds) => svg("line", {class: "grid", x1: at(seconds), x2: at(seconds), y1: -1, y2: 19})),
    svg("line", {class: "trace", x1: at(latency.p50), x2: at(latency.max), y1: 9, y2: 9}),
    svg("line", {class: "trace", x1: at(latency.max), x2: at(latency.max), y1: 2, y2: 16}),
    mark(latency.p50, "●"), mark(latency.p99, "◆"),
  ], formatSeconds(latency.max)],
  labelled.map((seconds) => svg("text", {x: at(seconds), y: 13, "text-anchor": "middle"}, formatSeconds(seconds))));
}

// A chart is drawn for the window as it is, so that its words keep their size on a phone.
const plotWidth = () => Math.max(300, Math.min(860, innerWidth - 100));

const TIMELINE = {left: 70, right: 30, top: 34, lane: 74, gap: 34};

// `entries` are [a mark of 22 by 10, its meaning].
const chartKey = (entries) => html("ul", {class: "key"}, entries.map(([mark, words]) =>
  html("li", {}, svg("svg", {class: "plot", viewBox: "0 0 22 10", "aria-hidden": "true"}, mark), words)));

// As in 64m. Undefined for a limit that is no size, such as "ro".
function bytesOfLimit(limit) {
  const match = /^([\d.]+)([kmgt]?)$/i.exec(limit ?? "");
  return match ? match[1] * 1024 ** (match[2] ? "kmgt".indexOf(match[2].toLowerCase()) + 1 : 0) : undefined;
}

// Quantities over time, as steps. Each trace has a `kind`, `points` of [seconds, value], and ends at `until`.
function timelineLane({name, traces, format, limit}, index, x, end) {
  const top = TIMELINE.top + index * (TIMELINE.lane + TIMELINE.gap), bottom = top + TIMELINE.lane;
  const peak = Math.max(0, ...traces.flatMap(({points}) => points.map(([, value]) => value)));
  // A limit far above would flatten the traces.
  const showsLimit = limit > 0 && (limit <= 8 * peak || peak === 0), most = showsLimit ? Math.max(peak, limit) : peak;
  const y = (value) => bottom - (most > 0 ? TIMELINE.lane * value / most : 0);
  const level = (value) => [
    svg("line", {class: "grid", x1: x(0), x2: x(end), y1: y(value), y2: y(value)}),
    svg("text", {x: x(0) - 8, y: y(value) + 4, "text-anchor": "end"}, format(value)),
  ];
  const path = ({points, until}) => `M${x(0)},${bottom}${points.map(([time, value]) => `H${x(time)}V${y(value)}`).join("")}H${x(until)}`;
  return [svg("text", {class: "lane-name", x: x(0), y: top - 7}, name), level(0), most > 0 && level(most),
    showsLimit && svg("line", {class: "limit", x1: x(0), x2: x(end), y1: y(limit), y2: y(limit)}),
    limit > 0 && svg("text", {class: "limit-name", x: x(end), y: plotWidth() < 500 ? top + 12 : top - 7, "text-anchor": "end"},
      `limit ${format(limit)}${showsLimit ? "" : ", far above"}`),
    traces.map((trace) => [trace.kind === "trace" && svg("path", {class: "area", d: `${path(trace)}V${bottom}Z`}),
      svg("path", {class: trace.kind, d: path(trace)})])];
}

function batchesLane({timeline: {batches = []}, batches: count, ranks}, until) {
  if (ranks) return {name: "batches delivered, by rank", format: String, traces: ranks.map((rank, i) =>
    ({kind: `trace rank-${i % 4}`, points: rank.progress ?? [], until: rank.ended_at_s ?? until,
      words: ranks.length <= 4 && `rank ${rank.name}`}))};
  // The times may have been thinned, evenly.
  const perPoint = (count || batches.length) / batches.length;
  return {name: "batches delivered", format: String,
    traces: [{kind: "trace", points: batches.map((time, i) => [time, Math.round((i + 1) * perPoint)]), until}]};
}

function memoryLanes({timeline, limits = {}}, until) {
  const {shm = [], private_memory: own = [], shared_memory: shared = [], worker_memory: worker = [], control = {}} = timeline;
  const lane = (name, points, usual, limit, ...more) => ({name, format: formatBytes, limit: bytesOfLimit(limit), traces: [
    ...usual?.length > 0 ? [{kind: "control", points: usual, until: control.seconds, words: "the control"}] : [],
    {kind: "trace", points, until}, ...more]});
  return [
    lane("/dev/shm in use", shm, control.shm, limits.shm),
    own.length > 0 && lane("memory of all its processes", own.map(([time, bytes], i) => [time, bytes + (shared[i]?.[1] ?? 0)]),
      control.memory, limits.memory, {kind: "second", points: shared, until, words: "the shared part of its memory"}),
    worker.length > 0 && lane("private memory of its largest worker", worker, control.worker_memory),
  ].filter(Boolean);
}

function timelineNotes({timeline, faults = [], started_warm: warm}) {
  const notes = [
    warm && !timeline.private_memory && "It was forked after its imports, so its whole memory was not measured; its replay line does that.",
    faults.some(({spec, fired}) => fired && spec.includes("fill-shm")) && "What fill-shm took is not drawn: from its mark on, /dev/shm had no room.",
  ].filter(Boolean);
  return notes.length > 0 && html("p", {class: "note"}, notes.join(" "));
}

// The brief form has only memory, and may stand on the page many times.
function timelineChart(record, isBrief = false) {
  const {batches = [], shm = [], faults = [], private_memory: own = [], control} = record.timeline;
  const until = Math.max(record.seconds, ...batches, ...[...shm, ...own, ...faults].map(([time]) => time), 1e-6);
  const lanes = [...isBrief ? [] : [batchesLane(record, until)], ...memoryLanes(record, until)];
  const hasControl = lanes.some(({traces}) => traces.some(({kind}) => kind === "control"));
  const end = Math.max(until, hasControl ? control.seconds : 0);
  const x = (time) => TIMELINE.left + (plotWidth() - TIMELINE.left - TIMELINE.right) * time / end;
  const bottom = TIMELINE.top + lanes.length * (TIMELINE.lane + TIMELINE.gap) - TIMELINE.gap;
  const named = new Set();
  const marks = faults.map(([time, index]) => [
    svg("line", {class: "fault", x1: x(time), x2: x(time), y1: 15, y2: bottom}),
    !named.has(index) && named.add(index) &&
      svg("text", {class: "fault-name", x: x(time), y: 11, "text-anchor": "middle"}, `F${index + 1}`),
  ]);
  const restarts = record.resume?.restarts ?? [];
  const edges = restarts.length > 0 ? [0, ...restarts.map(({at_s}) => at_s), until] : [];
  const runs = edges.slice(1).map((stop, i) => [
    svg("rect", {class: i % 2 ? "run other" : "run", x: x(edges[i]), y: 15, width: x(stop) - x(edges[i]), height: bottom - 15}),
    svg("text", {class: "run-name", x: (x(edges[i]) + x(stop)) / 2, y: 11, "text-anchor": "middle"}, `run ${i + 1}`),
  ]);
  // Seconds below its batches would read as the speed of a trial that shared the CPUs.
  const isRelative = record.competed && !isBrief;
  const ticks = [(plotWidth() < 500 ? [0, 0.5, 1] : [0, 0.25, 0.5, 0.75, 1]).map((part) => [
    svg("line", {class: "grid", x1: x(part * end), x2: x(part * end), y1: bottom, y2: bottom + 5}),
    svg("text", {class: "tick", x: x(part * end), y: bottom + 18, "text-anchor": "middle"},
      isRelative ? percent(part) : formatSeconds(part * end))]),
  svg("text", {x: x(0) - 28, y: bottom + 18, "text-anchor": "end"}, "time")];
  const plot = svg("svg", {...isBrief ? {} : {id: "timeline"}, class: "plot", viewBox: `0 0 ${plotWidth()} ${bottom + 24}`,
    role: "img", "aria-label": `Over time, with each fault marked: ${lanes.map(({name}) => name).join("; ")}`},
  runs, marks, lanes.map((lane, i) => timelineLane(lane, i, x, end)), ticks);
  const meanings = new Map([
    ...lanes.flatMap(({traces}) => traces.filter(({words}) => words).map(({kind, words}) => [words, kind])),
    ...[...named].map((index) => [`F${index + 1}: ${record.faults?.[index]?.spec}`, "fault"]),
  ]);
  return [plot,
    chartKey([...meanings].map(([words, kind]) => [svg("line", {class: kind, x1: 0, x2: 22, y1: 5, y2: 5}), words])),
    timelineNotes(record)];
}
