// The rows behind a plot, and which of them are selected. plots/packing.py describes `data`.

const ABSENT = 0xffff;
const grouped = (number) => number.toLocaleString("en");
const counted = (number) => `${grouped(number)} row${number === 1 ? "" : "s"}`;
// Keeps an Arabic or Hebrew name from drawing its neighbours its way.
const isolated = (text) => (/[^ -~]/.test(text) ? `\u2068${text}\u2069` : text);

function position(frame, point) {
  frame.steps ??= new Uint16Array(
    Uint8Array.from(atob(frame.points), (c) => c.charCodeAt(0)).buffer,
  );
  if ((frame.steps[2 * point] ?? ABSENT) === ABSENT) return null;
  return [0, 1].map(
    (axis) => frame.low[axis] + (frame.span[axis] * frame.steps[2 * point + axis]) / (ABSENT - 1),
  );
}

function inside(corners, [x, y]) {
  const crossings = corners.filter(([x1, y1], index) => {
    const [x0, y0] = corners.at(index - 1);
    return y0 > y !== y1 > y && x < x0 + ((x1 - x0) * (y - y0)) / (y1 - y0);
  });
  return crossings.length % 2 === 1;
}

class Points {
  hidden = new Set();
  selected = new Set();
  // How the selection was made, for the rows that only the workbench's server knows.
  outlines = [];

  constructor(data) {
    this.data = data;
    this.heldOut = new Set(data.heldOut);
  }

  // The sample, and rows beyond it that were found by name.
  shown(frame) {
    const { drawn, codes } = this.data;
    const points = [
      ...Array(drawn).keys(),
      ...[...this.selected].filter((point) => point >= drawn),
    ];
    return points.filter((point) => !this.hidden.has(codes[point]) && position(frame, point));
  }

  // Rows of one cell are spread over it, each always to the same spot.
  spot(frame, point) {
    const scatter = (seed) => (((Math.sin(seed * (point + 1)) * 1e4) % 1) + 1) % 1;
    return position(frame, point).map(
      (at, axis) => at + (this.data.cell ? 0.66 * (scatter(12.9 + 65.3 * axis) - 0.5) : 0),
    );
  }

  name(point) {
    const [name, row] = [this.data.names?.[point], `row ${this.data.rows[point] + 1}`];
    return name ? `${isolated(name)} (${row})` : row;
  }

  note(point, frame) {
    const { ringName, notes } = this.data;
    const ringed = frame.ringed.includes(point) && ringName;
    return (
      [this.heldOut.has(point) && "held out", ringed].filter(Boolean).join(", ") +
      (notes[point] ? `: ${notes[point]}` : "")
    );
  }

  // A whole name, or else a row's number, or else part of a name.
  find(text) {
    const wanted = text.trim().toLowerCase();
    const { rows, names } = this.data;
    const number = Number(wanted.replace(/^row\s*|,/g, ""));
    const tests = [
      (point) => names?.[point].toLowerCase() === wanted,
      (point) => rows[point] + 1 === number,
      (point) => names?.[point].toLowerCase().includes(wanted),
    ];
    return tests.map((test) => [...rows.keys()].filter(test)).find((found) => found.length) ?? [];
  }

  select(points, add = false, outline = null) {
    if (!add) [this.selected, this.outlines] = [new Set(), []];
    points.forEach((point) => this.selected.add(point));
    if (outline) this.outlines.push({ ...outline, hidden: [...this.hidden] });
  }

  // What cannot be seen is not selected.
  hide(groups) {
    this.hidden = new Set(groups);
    this.selected = new Set(
      [...this.selected].filter((point) => !this.hidden.has(this.data.codes[point])),
    );
    this.outlines.forEach(
      (outline) => (outline.hidden = [...new Set([...outline.hidden, ...groups])]),
    );
  }
}
