// Draws each figure of the page from the JSON inside it.
"use strict";

const COLOURS = [
  "#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f",
  "#bcbd22", "#17becf", "#393b79", "#ffbb78", "#98df8a", "#ff9896", "#c5b0d5", "#c49c94",
  "#843c39", "#637939", "#aec7e8", "#e7ba52", "#7b4173", "#5254a3", "#3f9c85",
];
const DASHES = [[], [9, 6], [3, 5], [12, 4, 3, 4]];
const MARKERS = ["circle", "rectRot", "triangle", "rect"];
const LOAD_BANDS = [
  { from: 0, colour: "#c9d1d9" }, { from: 0.1, colour: "#74add1" }, { from: 0.4, colour: "#e7ba52" },
  { from: 0.6, colour: "#f46d43" }, { from: 0.85, colour: "#a50026" },
];
const MOST_IN_LEGEND = 24;
const MOST_TICKS = 20;

const colourOf = (index) => COLOURS[index % COLOURS.length];
const rounded = (value) => Number(value.toPrecision(6));

function binary(value) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(value, 1)) / 10));
  return rounded(value / 1024 ** power) + ["", "Ki", "Mi", "Gi"][power];
}

// Labels only the given values, and of those that crowd each other only the last.
function useTicks(axis, labels, isLog) {
  const [place, valueAt] = isLog ? [Math.log, Math.exp] : [Number, Number];
  const values = [...labels.keys()];
  const [low, high] = [place(values[0]), place(values.at(-1))];
  const gap = (high - low || 1) / MOST_TICKS;
  const shown = [];
  for (const value of values.reverse()) {
    if (!shown.length || place(shown[0]) - place(value) >= gap) shown.unshift(value);
  }
  if (isLog) axis.type = "logarithmic";
  Object.assign(axis, { min: valueAt(low - gap), max: valueAt(high + gap) });
  axis.afterBuildTicks = (scale) => { scale.ticks = shown.map((value) => ({ value })); };
  const tight = shown.some((value, i) => i > 0 && place(value) - place(shown[i - 1]) < 3 * gap);
  axis.ticks = { autoSkip: false, minRotation: tight ? 45 : 0, callback: (x) => labels.get(x) };
}

function axisOf(spec, values) {
  const axis = { type: "linear", title: { display: true, text: spec.title }, ticks: {} };
  if (spec.ticks?.length) {
    useTicks(axis, new Map(spec.ticks), spec.scale === "log");
  } else if (spec.scale === "log2") {
    const low = Math.floor(Math.log2(Math.min(...values.filter((value) => value > 0))));
    const high = Math.ceil(Math.log2(Math.max(...values)));
    Object.assign(axis, { type: "logarithmic", min: 2 ** low, max: 2 ** high });
    axis.afterBuildTicks = (scale) => {
      scale.ticks = Array.from({ length: high - low + 1 }, (_, i) => ({ value: 2 ** (low + i) }));
    };
    axis.ticks.callback = binary;
  } else if (spec.scale === "log") {
    axis.type = "logarithmic";
  }
  return axis;
}

function lineChart(spec) {
  const points = spec.series.flatMap((series) => series.points);
  const x = axisOf(spec.x, points.map((point) => point[0]));
  const y = axisOf(spec.y, points.map((point) => point[1]));
  y.beginAtZero = spec.y.scale === "linear";
  const datasets = spec.series.map((series, index) => {
    const look = series.colour < 0 ? index : series.colour;
    const colour = series.rings ? "#000" : colourOf(look);
    // Each lies over the ones before, and is thinner and more broken, so that none is hidden.
    const layer = spec.series.length > 1 ? look % DASHES.length : 2;
    return {
      label: series.name,
      data: series.points.map((point) => ({ x: point[0], y: point[1] })),
      order: -index,
      showLine: series.line,
      pointStyle: series.rings ? "circle" : MARKERS[look % MARKERS.length],
      pointRadius: series.rings ? 8 : series.markers ? 4.5 - layer / 2 : 0,
      pointBorderWidth: 1.5,
      pointHitRadius: 6,
      borderWidth: series.thin ? 1.3 : 3.5 - 0.6 * layer,
      borderDash: series.thin ? [] : DASHES[look % DASHES.length],
      borderColor: colour,
      backgroundColor: series.rings ? "transparent" : colour,
    };
  });
  const labels = new Map(spec.x.ticks);
  const label = ({ dataset, raw }) =>
    `${dataset.label}: ${rounded(raw.y)} at ${labels.get(raw.x) ?? rounded(raw.x)}`;
  const plugins = {
    legend: {
      display: datasets.length <= MOST_IN_LEGEND,
      labels: { usePointStyle: true, sort: (a, b) => a.datasetIndex - b.datasetIndex },
    },
    tooltip: { callbacks: { label } },
  };
  return { type: "scatter", data: { datasets }, options: { scales: { x, y }, plugins } };
}

function barChart(spec) {
  // Bars are keyed by position, because two may have the same name.
  const datasets = spec.series.map((series) => ({
    label: series.name,
    data: series.pieces.map(([bar, from, to]) => ({ y: String(bar), x: [from, to] })),
    backgroundColor: colourOf(series.colour),
    grouped: false,
  }));
  const callbacks = {
    title: (items) => spec.bars[items[0].raw.y],
    label: ({ dataset, raw }) => `${dataset.label}: ${rounded(raw.x[1] - raw.x[0])}`,
  };
  const scales = {
    x: {
      title: { display: true, text: spec.title },
      beginAtZero: true,
      bounds: "data",
      ticks: { includeBounds: false },
    },
    y: { grid: { display: false }, ticks: { autoSkip: false, callback: (bar) => spec.bars[bar] } },
  };
  return {
    type: "bar",
    data: { labels: spec.bars.map((_, bar) => String(bar)), datasets },
    options: {
      indexAxis: "y",
      scales,
      plugins: { legend: { display: spec.legend }, tooltip: { callbacks } },
    },
  };
}

// Each vertex's place: its tier is its distance from the hosts, and it stands over its neighbours.
function placesOf(spec) {
  const neighbours = new Map();
  for (const [from, to] of spec.links) {
    if (!neighbours.has(from)) neighbours.set(from, []);
    neighbours.get(from).push(to);
  }
  const places = new Map();
  let tier = spec.hosts;
  for (let y = 0; tier.length; ++y) {
    for (const [index, name] of tier.entries()) {
      places.set(name, { name, x: (index + 0.5) / tier.length, y, among: tier.length });
    }
    const over = (name) => {
      const below = neighbours.get(name).filter((other) => places.has(other));
      return below.reduce((sum, other) => sum + places.get(other).x, 0) / below.length;
    };
    tier = [...new Set(tier.flatMap((name) => neighbours.get(name)))]
      .filter((name) => !places.has(name))
      .sort((a, b) => over(a) - over(b));
  }
  return places;
}

function graphChart(spec) {
  const places = placesOf(spec);
  const cables = new Map();
  for (const [from, to, load] of spec.links) {
    const key = JSON.stringify([from, to].sort());
    if (places.has(from) && !(cables.get(key)?.load > load)) cables.set(key, { from, to, load });
  }
  // Links within a tier bow upward, so that they do not cover one another.
  const pointsOf = ({ from, to }) => {
    const [a, b] = [places.get(from), places.get(to)];
    const middle = { x: (a.x + b.x) / 2, y: a.y + 0.1 + Math.abs(a.x - b.x) / 3 };
    return [a, ...(a.y === b.y ? [middle] : []), b, { x: NaN, y: NaN }];
  };
  const bandOf = (load) => LOAD_BANDS.findLastIndex((band) => load >= band.from);
  const datasets = LOAD_BANDS.map((band, index) => ({
    label: `${100 * band.from}% to ${100 * (LOAD_BANDS[index + 1]?.from ?? 1)}%`,
    data: [...cables.values()].filter((cable) => bandOf(cable.load) === index).flatMap(pointsOf),
    order: -index,
    showLine: true,
    pointRadius: 0,
    borderWidth: (1 + index / 2) / (cables.size > 200 ? 2 : 1),
    borderColor: band.colour,
    backgroundColor: band.colour,
  }));
  const vertices = [...places.values()];
  datasets.push({
    data: vertices,
    order: -LOAD_BANDS.length,
    pointStyle: vertices.map((place) => (place.y === 0 ? "circle" : "rect")),
    pointRadius: vertices.map((place) => Math.min(place.y === 0 ? 4 : 7, 300 / place.among)),
    backgroundColor: "#1d2733",
  });
  const names = {
    id: "names",
    afterDatasetsDraw({ ctx, scales, width }) {
      Object.assign(ctx, { textAlign: "center", fillStyle: "#1d2733", strokeStyle: "#fff" });
      Object.assign(ctx, { lineWidth: 3, font: "12px system-ui, sans-serif" });
      for (const { name, x, y, among } of vertices) {
        const text = name.replace("node.", "");
        if (ctx.measureText(text).width + 6 > width / among) continue;
        const at = [scales.x.getPixelForValue(x), scales.y.getPixelForValue(y) + (y ? -11 : 17)];
        ctx.strokeText(text, ...at);
        ctx.fillText(text, ...at);
      }
    },
  };
  const top = Math.max(...datasets.flatMap((set) => set.data.map((point) => point.y || 0)));
  const scales = {
    x: { display: false, min: 0, max: 1 },
    y: { display: false, min: -0.1 * top, max: 1.1 * top },
  };
  const plugins = {
    legend: { labels: { filter: (item) => item.text, sort: (a, b) => a.datasetIndex - b.datasetIndex } },
    tooltip: { filter: (item) => !item.dataset.label, callbacks: { label: ({ raw }) => raw.name } },
  };
  return { type: "scatter", data: { datasets }, options: { scales, plugins }, plugins: [names] };
}

// A PNG with its title, on white.
function pictureOf(figure) {
  const chart = figure.querySelector("canvas");
  const scale = chart.width / chart.clientWidth;
  const top = Math.round(28 * scale);
  const picture = document.createElement("canvas");
  Object.assign(picture, { width: chart.width, height: chart.height + top });
  const pen = picture.getContext("2d");
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, picture.width, picture.height);
  pen.drawImage(chart, 0, top);
  Object.assign(pen, { fillStyle: "#1d2733", font: `600 ${15 * scale}px system-ui, sans-serif` });
  pen.fillText(figure.querySelector("figcaption").textContent, 4 * scale, 19 * scale);
  return picture.toDataURL("image/png");
}

function addSaveLink(figure) {
  const title = figure.querySelector("figcaption").textContent;
  const link = document.createElement("a");
  Object.assign(link, { className: "save", textContent: "Save as PNG", href: "#" });
  link.download = `${title.toLowerCase().replace(/[^a-z0-9]+/g, "-")}.png`;
  link.addEventListener("click", () => { link.href = pictureOf(figure); });
  figure.append(link);
}

function draw(figure) {
  if (figure.dataset.drawn || figure.closest("details:not([open])")) return;
  const spec = JSON.parse(figure.querySelector("script").textContent);
  if (spec.kind === "bar") {
    figure.classList.toggle("wide", spec.legend);
    const height = (spec.legend ? 120 : 60) + (spec.legend ? 28 : 18) * spec.bars.length;
    figure.querySelector("div").style.height = `${height}px`;
  }
  if (spec.kind === "graph") figure.classList.add("wide");
  const config = { bar: barChart, line: lineChart, graph: graphChart }[spec.kind](spec);
  const chart = new Chart(figure.querySelector("canvas"), config);
  addSaveLink(figure);
  figure.dataset.drawn = chart.getSortedVisibleDatasetMetas().length;
}

const drawVisible = () => document.querySelectorAll("figure").forEach(draw);

Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: "#1d2733" });
Object.assign(Chart.defaults.plugins.legend, { position: "bottom" });
Chart.defaults.plugins.legend.labels.boxWidth = 12;
document.addEventListener("toggle", drawVisible, true);
drawVisible();
