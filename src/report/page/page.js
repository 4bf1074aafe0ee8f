// Draws each canvas from the numbers in its own attribute, in the colours of the style sheet.
"use strict";

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue("--" + name).trim();

function axis(title, more) {
  const ticks = { color: colour("dim"), maxTicksLimit: 7 };
  return { title: { display: true, text: title, color: colour("dim") }, grid: { color: colour("rule") }, ticks, ...more };
}

function curve({ seconds, highest, bands }) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, ...highest)) / 10));
  const points = (bytes) => bytes.map((amount, index) => ({ x: seconds[index], y: amount / 1024 ** power }));
  const areas = bands.map((bytes, index) => ({
    data: points(bytes),
    stack: "held",
    fill: index === 0 ? "origin" : "-1",
    backgroundColor: colour("band" + index),
    borderWidth: 0,
    order: 1,
  }));
  const top = { data: points(highest), stack: "highest", borderColor: colour("ink"), borderWidth: 1.5 };
  return {
    type: "line",
    data: { datasets: [...areas, top] },
    options: {
      elements: { point: { radius: 0 }, line: { stepped: true } },
      events: [],
      scales: {
        x: axis("seconds since the start", { type: "linear", min: seconds[0], max: seconds[seconds.length - 1] }),
        y: axis(["bytes", "KiB", "MiB", "GiB"][power], { stacked: true, min: 0 }),
      },
    },
  };
}

function phases(bars) {
  const length = ([begin, end]) => (end - begin < 1 ? (1000 * (end - begin)).toFixed(0) + " ms" : (end - begin).toFixed(1) + " s");
  const backgroundColor = bars.map((bar) => colour(bar.unfinished ? "error" : "band0"));
  return {
    type: "bar",
    data: {
      labels: bars.map((bar) => bar.name + ": " + length(bar.span)),
      datasets: [{ data: bars.map((bar) => bar.span), backgroundColor, minBarLength: 2 }],
    },
    options: {
      indexAxis: "y",
      events: [],
      scales: {
        x: axis("seconds", { min: 0 }),
        y: { grid: { display: false }, ticks: { color: colour("ink"), autoSkip: false, font: { size: 11 } } },
      },
    },
  };
}

function drawAll() {
  for (const canvas of document.querySelectorAll("canvas")) {
    const chart = { curve, phases }[canvas.dataset.kind](JSON.parse(canvas.dataset.values));
    Object.assign(chart.options, { animation: false, maintainAspectRatio: false, plugins: { legend: { display: false } } });
    Chart.getChart(canvas)?.destroy();
    new Chart(canvas, chart);
  }
}

drawAll();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
