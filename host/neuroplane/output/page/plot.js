// Wires the controls of opening.html to the plot.

const [MOST_LISTED, LISTED_COLUMNS] = [200, 8];
const [NEAR_PIXELS, DRAG_PIXELS] = [14, 8];
const CONFIG = {
  displaylogo: false,
  displayModeBar: true,
  showTips: false,
  doubleClick: "autosize",
  doubleClickDelay: 400,
  modeBarButtons: [
    ["select2d", "lasso2d", "zoom2d", "pan2d"],
    ["zoomIn2d", "zoomOut2d", "autoScale2d"],
  ],
};

function fill(table, rows, headings = []) {
  table.replaceChildren();
  for (const cells of [headings, ...rows].filter((each) => each.length)) {
    const tag = cells === headings ? "th" : "td";
    table
      .insertRow()
      .append(
        ...cells.map((text) => Object.assign(document.createElement(tag), { textContent: text })),
      );
  }
}

class NeuroplanePlot extends HTMLElement {
  zoom = 1;

  part(name) {
    return this.querySelector(`.${name}`);
  }

  get track() {
    return this.points.data.tracks[this.part("track").selectedIndex];
  }

  get frame() {
    return this.track.frames[this.part("epoch").value];
  }

  async connectedCallback() {
    if (this.points) return;
    this.points = new Points(JSON.parse(this.querySelector("template").content.textContent));
    this.served = this.hasAttribute("served");
    this.boxes = [...this.querySelectorAll(".group")];
    const graph = this.part("graph");
    const on = (name, event, action) => this.part(name)?.addEventListener(event, action);
    on("track", "change", () => this.turnTo(this.part("track").selectedIndex));
    on("epoch", "input", () => this.draw());
    on("restart", "change", ({ target }) =>
      this.tell("restart", { track: this.part("track").selectedIndex, restart: +target.value }),
    );
    on("find", "input", ({ target }) => this.find(target.value));
    on("clear", "click", () => this.select([]));
    on("key", "change", ({ target }) => {
      if (!this.boxes.includes(target)) this.boxes.forEach((box) => (box.checked = target.checked));
      this.followKey();
      this.changed();
    });
    on(
      "graph",
      "pointerdown",
      (event) => event.target.matches(".nsewdrag") && !event.button && this.pressed(event),
    );

    await this.turnTo(0);
    graph.on("plotly_hover", (event) => this.describe(event.points[0].customdata));
    graph.on("plotly_selected", (event) => this.dragged(event));
    graph.on("plotly_deselect", () => setTimeout(() => this.draw()));
    const resized = ({ offsetWidth, offsetHeight, layout }) =>
      offsetWidth && (offsetWidth !== layout.width || offsetHeight !== layout.height);
    new ResizeObserver(() => resized(graph) && this.draw()).observe(graph);
  }

  turnTo(index) {
    this.part("track").selectedIndex = index;
    const { frames, start, restart, restarts } = this.track;
    Object.assign(this.part("epoch"), {
      max: frames.length - 1,
      value: start,
    }).parentElement.hidden = frames.length < 2;
    Object.assign(this.part("restart"), {
      max: restarts - 1,
      value: restart,
    }).parentElement.hidden = !this.served || restarts < 2;
    this.zoom += 1;
    return this.draw();
  }

  // The workbench's answer to a move of the restart slider.
  takeFrames(track, restart, frames) {
    Object.assign(this.points.data.tracks[track], { restart, frames });
    this.draw();
  }

  async draw() {
    const { points, track, frame } = this;
    const graph = this.part("graph");
    this.part("title").textContent = this.part("track").selectedOptions[0].title;
    this.part("caption").textContent = frame.caption;
    this.part("line").hidden = !frame.line;
    this.part("ringed").hidden = !frame.ringedRows;
    this.part("ringed").lastChild.textContent =
      `${points.data.ringName} (${counted(frame.ringedRows)})`;
    // Under a finger, dragging scrolls the page until a tool is chosen.
    const dragmode = matchMedia("(pointer: coarse)").matches
      ? false
      : this.served
        ? "select"
        : "zoom";
    const [width, height] = [graph.offsetWidth || 700, graph.offsetHeight || 450];
    await Plotly.react(
      graph,
      traces(points, track, frame, width),
      { ...layout(points, track, frame, this.zoom), dragmode, width, height },
      CONFIG,
    );
    graph
      .querySelectorAll(".main-svg")
      .forEach((svg) => svg.setAttribute("viewBox", `0 0 ${width} ${height}`));
  }

  followKey() {
    this.points.hide([...this.boxes.keys()].filter((code) => !this.boxes[code].checked));
    this.querySelectorAll(".all input").forEach((all) => (all.checked = !this.points.hidden.size));
  }

  enclose(corners) {
    const { points, frame } = this;
    const outline = {
      corners,
      track: this.part("track").selectedIndex,
      restart: this.track.restart,
      frame: +this.part("epoch").value,
    };
    this.select(
      points.shown(frame).filter((point) => inside(corners, position(frame, point))),
      this.adding,
      outline,
    );
  }

  dragged(event) {
    const { x, y } = event?.range ?? event?.lassoPoints ?? {};
    if (!x) return;
    this.enclose(
      event.range
        ? [
            [x[0], y[0]],
            [x[1], y[0]],
            [x[1], y[1]],
            [x[0], y[1]],
          ]
        : x.map((at, index) => [at, y[index]]),
    );
  }

  get selecting() {
    return ["select", "lasso"].includes(this.part("graph").layout.dragmode);
  }

  // Plotly reports no click between points, and takes a quick second one as its cue to deselect.
  pressed(down) {
    const double = !this.selecting && down.timeStamp - this.lastPress < CONFIG.doubleClickDelay;
    [this.adding, this.lastPress] = [down.shiftKey, down.timeStamp];
    if (double) clearTimeout(this.pendingClick);
    const box = down.target.getBoundingClientRect();
    const released = (up) => {
      const still =
        Math.max(Math.abs(up.clientX - down.clientX), Math.abs(up.clientY - down.clientY)) <
        DRAG_PIXELS;
      if (up.type === "pointerup" && still && !double) {
        this.pendingClick = setTimeout(
          () => this.clicked(down, box),
          this.selecting ? 0 : CONFIG.doubleClickDelay,
        );
      }
    };
    const listening = new AbortController();
    for (const name of ["pointerup", "pointercancel"]) {
      document.addEventListener(name, (up) => (listening.abort(), released(up)), {
        signal: listening.signal,
      });
    }
  }

  clicked({ clientX, clientY }, box) {
    const { points, frame } = this;
    const { xaxis, yaxis } = this.part("graph").layout;
    const [scaleX, scaleY] = [
      (xaxis.range[1] - xaxis.range[0]) / box.width,
      (yaxis.range[1] - yaxis.range[0]) / box.height,
    ];
    const [x, y] = [
      xaxis.range[0] + (clientX - box.left) * scaleX,
      yaxis.range[0] + (box.bottom - clientY) * scaleY,
    ];
    if (points.data.cell) return this.enclose(points.data.cell.map(([dx, dy]) => [x + dx, y + dy]));
    const pixels = (point) =>
      Math.hypot(
        ...position(frame, point).map((at, axis) => (axis ? (at - y) / scaleY : (at - x) / scaleX)),
      );
    const near = points
      .shown(frame)
      .filter((point) => pixels(point) < NEAR_PIXELS)
      .sort((a, b) => pixels(a) - pixels(b));
    // Rows that lie on one spot are one point to the eye.
    const nearest = near.filter((point) => pixels(point) === pixels(near[0]));
    if (near.length || this.selecting) this.select(nearest, this.adding);
  }

  find(text) {
    const { rows, total } = this.points.data;
    const found = text.trim() ? this.points.find(text) : [];
    this.reveal(found);
    this.part("find").value = text;
    if (text.trim() && !found.length)
      this.part("count").textContent = `No row matches “${isolated(text)}”.`;
    if (text.trim() && rows.length < total) {
      this.part("count").textContent +=
        ` Only ${grouped(rows.length)} of the ${counted(total)} were searched.`;
    }
  }

  // Selects rows, and undoes whatever would keep them out of sight.
  reveal(found) {
    const { codes, drawn } = this.points.data;
    found.forEach((point) => (this.boxes[codes[point]].checked = true));
    this.followKey();
    if (found.some((point) => point >= drawn)) this.part("epoch").value = this.track.start;
    if (found.length) this.zoom += 1;
    this.select(found);
  }

  select(...selection) {
    this.points.select(...selection);
    this.part("find").value = "";
    this.changed();
  }

  changed() {
    const { selected, outlines, data } = this.points;
    const chosen = [...selected].sort((a, b) => data.rows[a] - data.rows[b]);
    const sampled = outlines.length && data.drawn < data.total;
    this.part("count").textContent = chosen.length
      ? `${counted(chosen.length)} highlighted${sampled ? ", of the sample" : ""}.`
      : "";
    if (chosen.length === 1) this.describe(chosen[0]);
    if (this.served)
      this.tell("rows", { highlighted: chosen.map((point) => data.rows[point]), outlines });
    else this.list(chosen);
    this.draw();
  }

  tell(what, detail) {
    this.dispatchEvent(new CustomEvent(`plot${what}`, { detail, bubbles: true }));
  }

  describe(point) {
    const { columns, cells, otherColumns, drawn } = this.points.data;
    this.part("row-name").textContent = this.points.name(point);
    this.part("row-note").textContent = this.points.note(point, this.frame);
    const values =
      point < drawn
        ? columns.map((name, at) => [isolated(name), cells[at][point] || "missing"])
        : [["It is outside the sample, so the plot lacks its values."]];
    fill(this.part("row-values"), [
      ...values,
      otherColumns && point < drawn ? [`and ${grouped(otherColumns)} more columns`] : [],
    ]);
  }

  list(chosen) {
    const { columns, cells } = this.points.data;
    const [listing, shown] = [this.part("selected"), columns.slice(0, LISTED_COLUMNS)];
    const rows = chosen
      .slice(0, MOST_LISTED)
      .map((point) => [this.points.name(point), ...shown.map((_, at) => cells[at][point] ?? "")]);
    listing.hidden = chosen.length < 2;
    fill(listing.firstChild, rows, ["highlighted", ...shown]);
    listing.lastChild.textContent =
      rows.length < chosen.length ? `The first ${rows.length} of ${counted(chosen.length)}.` : "";
  }

  // A table's link, such as `track=2`, `row=59` or both.
  show(link) {
    const { track, row } = Object.fromEntries(new URLSearchParams(link));
    if (track < this.points.data.tracks.length) this.turnTo(+track);
    if (row) {
      const point = this.points.data.rows.indexOf(+row);
      if (point < 0) this.find(`row ${+row + 1}`);
      else this.reveal([point]);
    }
    this.scrollIntoView({ block: "nearest" });
  }
}

customElements.define("neuroplane-plot", NeuroplanePlot);
document.addEventListener("click", ({ target }) => {
  if (target.dataset?.shows)
    target.closest(".result, body").querySelector("neuroplane-plot").show(target.dataset.shows);
});
