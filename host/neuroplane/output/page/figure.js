// Plotly's traces and layout for one frame.

const [INK, ACCENT] = ["#222222", "#D55E00"];
// Plotly reads some tags in its labels, and a user's text has to stay text.
const plain = (text) => text.replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`);
const brief = (text) => plain(text.length > 44 ? `${text.slice(0, 20)}…${text.slice(-23)}` : text);

function traces(points, track, frame, width) {
  const { groups, codes, drawn } = points.data;
  const shown = points.shown(frame);
  const size = (drawn > 500 ? 5.5 : 8) * (width < 500 ? 0.8 : 1);
  const scatter = (own, more) => {
    const spots = own.map((point) => points.spot(frame, point));
    return {
      type: "scatter",
      mode: "markers",
      x: spots.map(([x]) => x),
      y: spots.map(([, y]) => y),
      ...more,
    };
  };
  const byGroup = Map.groupBy(shown, (point) => codes[point]);
  // Among more classes than colours, the one that the view is about has to stand out.
  const focused = groups.length > 7 && track.focus !== null;
  const faint = (code) => focused && code !== track.focus;
  const order = [...byGroup.keys()].sort(
    (a, b) => faint(b) - faint(a) || byGroup.get(b).length - byGroup.get(a).length,
  );
  const classes = order.map((code) => {
    const own = byGroup.get(code);
    return scatter(own, {
      customdata: own,
      text: own.map((point) => brief(points.name(point))),
      hoverinfo: "text",
      marker: {
        size: size + (focused && !faint(code) ? 2 : 0),
        color: groups[code].colour,
        line: { color: INK, width: focused && !faint(code) ? 0.8 : 0 },
        opacity: faint(code) ? 0.22 : 0.85,
        symbol: own.map(
          (point) => groups[code].symbol + (points.heldOut.has(point) ? "-open" : ""),
        ),
      },
      selectedpoints: points.selected.size
        ? [...own.keys()].filter((at) => points.selected.has(own[at]))
        : null,
      selected: { marker: { opacity: 1, size: size + 2 } },
      unselected: { marker: { opacity: drawn > 1500 ? 0.08 : 0.2 } },
    });
  });
  const ringed = new Set(frame.ringed);
  const many = ringed.size > 100;
  const rings = scatter(
    shown.filter((point) => ringed.has(point)),
    {
      hoverinfo: "skip",
      opacity: points.selected.size || many ? 0.45 : 1,
      marker: {
        symbol: "circle-open",
        size: size + (many ? 4 : 8),
        color: INK,
        line: { width: 1 },
      },
    },
  );
  const [x, y] = frame.line ?? [[], []];
  return [
    ...classes,
    rings,
    { type: "scatter", mode: "lines", x, y, hoverinfo: "skip", line: { color: INK, width: 1.3 } },
  ];
}

// The axes keep the user's zoom for as long as `zoom` stays the same.
function layout(points, track, frame, zoom) {
  const { layout: given, cell } = points.data;
  const axis = (index, { limits, ...own } = {}) => {
    const ends = [
      frame.low[index],
      frame.low[index] + frame.span[index],
      ...(track.reach ? [-track.reach, track.reach] : []),
    ];
    const [low, high] = [Math.min(...ends), Math.max(...ends)];
    const pad = 0.06 * (high - low) || 0.05;
    const [minallowed, maxallowed] = limits ?? [low - pad, high + pad];
    return {
      title: { text: plain(track.axes[index]), standoff: 10 },
      autorange: true,
      autorangeoptions: { minallowed, maxallowed },
      uirevision: zoom,
      automargin: true,
      exponentformat: "e",
      showgrid: false,
      zeroline: false,
      showline: true,
      mirror: true,
      linecolor: "#8C96A0",
      ticks: "outside",
      ...own,
    };
  };
  const selected = [...points.selected].filter((point) => position(frame, point));
  const outlined = (point) => {
    const [x, y] = position(frame, point);
    return `M${cell.map(([dx, dy]) => `${(x + dx).toFixed(2)},${(y + dy).toFixed(2)}`).join("L")}Z`;
  };
  const path = cell ? [...new Set(selected.map(outlined))].join("") : "";
  const labels = (selected.length === 1 ? selected : []).map((point) => {
    const [x, y] = points.spot(frame, point);
    const side = (at, index) => (at > frame.low[index] + frame.span[index] / 2 ? -1 : 1);
    return {
      x,
      y,
      text: brief(points.name(point)),
      ax: 25 * side(x, 0),
      ay: -30 * side(y, 1),
      xanchor: side(x, 0) > 0 ? "left" : "right",
      bgcolor: "#FFFFFFDD",
      arrowwidth: 1,
    };
  });
  return {
    margin: { t: 30, r: 6, b: 44, l: 44 },
    font: { family: "system-ui, sans-serif", color: INK },
    showlegend: false,
    hovermode: "closest",
    modebar: { color: "#59636E", activecolor: "#0072B2", bgcolor: "transparent" },
    uirevision: true,
    // The selection is ours to keep, so Plotly's own outlines go as soon as they are drawn.
    selectionrevision: Math.random(),
    selections: [],
    xaxis: axis(0, given.xaxis),
    yaxis: axis(1, given.yaxis),
    shapes: [
      ...(given.shapes ?? []),
      ...(path ? [{ type: "path", path, line: { color: ACCENT, width: 2 } }] : []),
    ],
    annotations: [...(given.annotations ?? []), ...labels],
  };
}
