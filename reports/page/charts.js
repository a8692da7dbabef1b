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

const TIMELINE = {width: 860, left: 70, right: 30, top: 34, lane: 74, gap: 34};

// One quantity over time, as steps. `points` are [seconds, value].
function timelineLane(index, name, points, format, x, end) {
  const top = TIMELINE.top + index * (TIMELINE.lane + TIMELINE.gap), bottom = top + TIMELINE.lane;
  const most = Math.max(0, ...points.map(([, value]) => value));
  const y = (value) => bottom - (most > 0 ? TIMELINE.lane * value / most : 0);
  const level = (value) => [
    svg("line", {class: "grid", x1: x(0), x2: x(end), y1: y(value), y2: y(value)}),
    svg("text", {x: x(0) - 8, y: y(value) + 4, "text-anchor": "end"}, format(value)),
  ];
  const steps = points.map(([time, value]) => `H${x(time)}V${y(value)}`).join("");
  return [svg("text", {x: x(0), y: top - 7}, name), level(0), most > 0 && level(most),
    svg("path", {class: "trace", d: `M${x(0)},${bottom}${steps}H${x(end)}`})];
}

function timelineChart(record) {
  const {batches = [], shm = [], faults = [], private_memory: own = [], shared_memory: shared = []} = record.timeline;
  const lanes = [["/dev/shm in use", shm], ...own.length > 0 ? [["private memory", own], ["shared memory", shared]] : []];
  const end = Math.max(record.seconds, ...batches, ...[...shm, ...own, ...faults].map(([time]) => time), 1e-6);
  const x = (time) => TIMELINE.left + (TIMELINE.width - TIMELINE.left - TIMELINE.right) * time / end;
  const bottom = TIMELINE.top + TIMELINE.lane + lanes.length * (TIMELINE.lane + TIMELINE.gap);
  // The times may have been thinned, evenly.
  const perPoint = (record.batches || batches.length) / batches.length;
  const counted = batches.map((time, i) => [time, Math.round((i + 1) * perPoint)]);
  const named = new Set();
  const marks = faults.map(([time, index]) => [
    svg("line", {class: "fault", x1: x(time), x2: x(time), y1: 15, y2: bottom}),
    !named.has(index) && named.add(index) &&
      svg("text", {class: "fault-name", x: x(time), y: 11, "text-anchor": "middle"}, `F${index + 1}`),
  ]);
  const restarts = record.resume?.restarts ?? [];
  const edges = restarts.length > 0 ? [0, ...restarts.map(({at_s}) => at_s), end] : [];
  const runs = edges.slice(1).map((until, i) => [
    svg("rect", {class: i % 2 ? "run other" : "run", x: x(edges[i]), y: 15, width: x(until) - x(edges[i]), height: bottom - 15}),
    svg("text", {class: "run-name", x: x(until) - 4, y: bottom - 6, "text-anchor": "end"}, `run ${i + 1}`),
  ]);
  // A trial that shared the CPUs keeps the order of its events, and shows no times.
  const ticks = (record.competed ? [] : [0, 0.25, 0.5, 0.75, 1]).map((part) =>
    svg("text", {x: x(part * end), y: bottom + 18, "text-anchor": "middle"}, formatSeconds(part * end)));
  return svg("svg", {id: "timeline", viewBox: `0 0 ${TIMELINE.width} ${bottom + 24}`, role: "img",
    "aria-label": "Batches delivered, /dev/shm and memory in use over time, with each fault marked"},
  runs, marks, timelineLane(0, "batches delivered", counted, String, x, end),
  lanes.map(([name, points], i) => timelineLane(i + 1, name, points, formatBytes, x, end)), ticks);
}
