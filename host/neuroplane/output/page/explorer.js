"use strict";
(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("explorer-data").textContent);
  const [plot, menu, slider] = ["plot", "track", "frame"].map(byId);
  const floats = (packed) =>
    new Float32Array(Uint8Array.from(atob(packed), (c) => c.charCodeAt(0)).buffer);
  const values = floats(data.values);
  const HOVERED_COLUMNS = 12;

  // Plotly reads some tags in its labels, and a user's text has to stay text.
  const plain = (text) => String(text).replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`);
  const cell = (row, column) => {
    const value = values[row * data.columns.length + column];
    return Number.isNaN(value) ? "missing" : String(Number(value.toPrecision(7)));
  };
  const heading = (row) =>
    [data.names[row], data.labels?.[row], data.heldOut[row] && "held out"].filter(Boolean).join(", ");
  const hoverText = data.names.map((_, row) =>
    [heading(row), ...data.columns.slice(0, HOVERED_COLUMNS).map((name, c) => `${name}: ${cell(row, c)}`)]
      .map(plain)
      .join("<br>"),
  );

  function range(points, axis) {
    const along = points.filter((_, index) => index % 2 === axis);
    const [low, high] = [Math.min(...along), Math.max(...along)];
    const pad = 0.07 * (high - low) || 0.05;
    return { range: [low - pad, high + pad], zeroline: false };
  }

  function draw() {
    const frame = data.tracks[menu.selectedIndex].frames[slider.value];
    const points = floats(frame.points);
    byId("caption").textContent = frame.caption;
    const traces = data.traces.map((trace) => ({
      ...trace,
      x: trace.customdata.map((row) => points[2 * row]),
      y: trace.customdata.map((row) => points[2 * row + 1]),
      text: trace.customdata.map((row) => hoverText[row]),
      hoverinfo: "text",
    }));
    const path = frame.outline.map(([x, y], index) => `${index ? "L" : "M"}${x},${y}`).join("");
    const layout = {
      margin: { t: 25, r: 10, b: 30, l: 45 },
      hovermode: "closest",
      xaxis: range(points, 0),
      yaxis: range(points, 1),
      shapes: path ? [{ type: "path", path: `${path}Z`, line: { color: "#222", width: 1.5 } }] : [],
    };
    const buttons = [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]];
    return Plotly.react(plot, traces, layout, {
      displaylogo: false,
      responsive: true,
      doubleClick: "reset",
      modeBarButtons: buttons,
    });
  }

  function choose() {
    const track = data.tracks[menu.selectedIndex];
    slider.max = track.frames.length - 1;
    slider.value = track.start;
    slider.parentElement.hidden = track.frames.length < 2;
    return draw();
  }

  function showRow(event) {
    const row = event.points[0].customdata;
    byId("row-name").textContent = heading(row);
    const body = byId("row-values");
    body.replaceChildren();
    data.columns.forEach((name, column) => {
      const line = body.insertRow();
      line.insertCell().textContent = name;
      line.insertCell().textContent = cell(row, column);
    });
  }

  data.tracks.forEach((track) => menu.add(new Option(track.name)));
  menu.addEventListener("change", choose);
  slider.addEventListener("input", draw);
  choose().then(() => plot.on("plotly_hover", showRow));
})();
