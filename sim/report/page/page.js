// Draws each figure of the page from the JSON inside it.
"use strict";

const COLOURS = [
  "#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f",
  "#bcbd22", "#17becf", "#393b79", "#ffbb78", "#98df8a", "#ff9896", "#c5b0d5", "#c49c94",
  "#843c39", "#637939", "#aec7e8", "#e7ba52", "#7b4173", "#5254a3",
];
const DASHES = [[], [9, 6], [3, 5], [12, 4, 3, 4]];
const MARKERS = ["circle", "rectRot", "triangle", "rect"];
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
      borderWidth: 3.5 - 0.6 * layer,
      borderDash: DASHES[look % DASHES.length],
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
  const config = spec.kind === "bar" ? barChart(spec) : lineChart(spec);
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
