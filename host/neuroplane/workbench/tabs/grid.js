// AG Grid, with its rows fetched from grid.py as they come into view.
import { AllCommunityModule, createGrid, themeBalham } from "nicegui-aggrid";

const ROW_NUMBERS = "-1";
const CELLS_A_BLOCK = 20000;
const THEME = themeBalham.withParams({
  fontFamily: "inherit",
  fontSize: 13,
  rowHeight: 28,
  wrapperBorderRadius: 4,
});

export default {
  template: "<div></div>",
  props: { table: Object, version: Number, tickings: Number },
  emits: ["rows", "edit", "tick", "undo"],
  mounted() {
    this.waiting = new Map();
    this.held = [];
    this.requests = 0;
    this.build();
    // The text being typed must reach the server before the click that follows it.
    this.leave = (event) => this.$el.contains(event.target) || this.api.stopEditing();
    this.commit = () => this.api.stopEditing();
    document.addEventListener("pointerdown", this.leave, true);
    window.addEventListener("beforeunload", this.commit);
  },
  unmounted() {
    document.removeEventListener("pointerdown", this.leave, true);
    window.removeEventListener("beforeunload", this.commit);
    this.api.destroy();
  },
  // A hidden tab's elements are taken off the page, which scrolls them back to the top.
  activated() {
    const { top = 0, left = 0 } = this.scrolled ?? {};
    this.$el.querySelector(".ag-body-viewport").scrollTop = top;
    this.$el.querySelector(".ag-center-cols-viewport").scrollLeft = left;
  },
  watch: {
    table(now, before) {
      if (JSON.stringify(now) !== JSON.stringify(before)) this.build();
    },
    version() {
      this.refresh();
    },
    tickings() {
      this.ticks.clear();
      this.refresh();
    },
  },
  methods: {
    build() {
      this.api?.stopEditing();
      this.api?.destroy();
      this.waiting.clear();
      this.ticks = new Map();
      this.scrolled = null;
      const { columns } = this.table;
      this.api = createGrid(
        this.$el,
        {
          theme: THEME,
          rowModelType: "infinite",
          cacheBlockSize: Math.max(25, Math.min(100, Math.floor(CELLS_A_BLOCK / columns.length))),
          maxBlocksInCache: 6,
          blockLoadDebounceMillis: 30,
          datasource: { getRows: this.ask },
          getRowId: ({ data }) => `${data.opening}/${data.id}`,
          columnDefs: [this.tickColumn(), this.numberColumn(), ...columns.map(this.cellColumn)],
          defaultColDef: {
            cellDataType: false,
            suppressMovable: true,
            wrapHeaderText: true,
            autoHeaderHeight: true,
            filter: "agTextColumnFilter",
            filterParams: {
              filterOptions: ["contains"],
              maxNumConditions: 1,
              trimInput: true,
              debounceMs: 250,
            },
            floatingFilter: true,
            suppressFloatingFilterButton: true,
            suppressHeaderFilterButton: true,
          },
          suppressMultiSort: true,
          animateRows: false,
          stopEditingWhenCellsLoseFocus: true,
          enterNavigatesVerticallyAfterEdit: true,
          onCellEditingStopped: () => setTimeout(this.release),
          onCellKeyDown: this.key,
          onBodyScroll: ({ top, left }) => this.$el.isConnected && (this.scrolled = { top, left }),
        },
        { modules: [AllCommunityModule] },
      );
    },
    tickColumn() {
      const fixed = {
        pinned: "left",
        width: 36,
        minWidth: 36,
        resizable: false,
        sortable: false,
        filter: false,
      };
      return {
        ...fixed,
        colId: "tick",
        valueGetter: ({ data }) => this.isTicked(data),
        cellRenderer: this.tickBox,
      };
    },
    numberColumn() {
      const valueGetter = ({ data }) => data && (data.number || "new");
      return {
        colId: ROW_NUMBERS,
        headerName: "Row",
        pinned: "left",
        width: 84,
        cellClass: "row-number",
        valueGetter,
      };
    },
    cellColumn([place, name, letters], index) {
      return {
        colId: String(place),
        headerName: name,
        flex: 1,
        minWidth: Math.max(
          84,
          Math.min(200, 40 + 7 * name.length),
          Math.min(360, 26 + 7 * letters),
        ),
        editable: ({ data }) => Boolean(data),
        cellClassRules: { edited: ({ data }) => data?.edited.includes(place) },
        valueGetter: ({ data }) => data?.cells[index],
        // Unlike the grid's events, this is called at once.
        valueSetter: ({ data, newValue }) => {
          const text = newValue ?? "";
          if (text === data.cells[index]) return false;
          data.cells[index] = text;
          this.$emit("edit", { opening: data.opening, row: data.id, column: place, text });
          return true;
        },
      };
    },
    // Rows that were on their way when a box was clicked do not know of it.
    isTicked(row) {
      return row && (this.ticks.get(row.id) ?? row.ticked);
    },
    tickBox({ node, value }) {
      if (!node.data) return "";
      const box = Object.assign(document.createElement("input"), {
        type: "checkbox",
        checked: value,
      });
      box.ariaLabel = `Tick row ${node.data.number || "new"}`;
      box.onclick = (event) => this.tick(node, box.checked, event.shiftKey);
      return box;
    },
    tick(node, ticked, fromLast) {
      const { opening, id } = node.data;
      this.$emit("tick", { opening, row: id, from: fromLast ? this.lastTicked : null, ticked });
      this.lastTicked = id;
      this.ticks.set(id, ticked);
      this.api.refreshCells({ columns: ["tick"] });
    },
    key({ event, node, column }) {
      if (this.isEditing()) return;
      if (
        event.key === " " &&
        column.getColId() === "tick" &&
        node.data &&
        event.target.type !== "checkbox"
      ) {
        event.preventDefault();
        this.tick(node, !this.isTicked(node.data), event.shiftKey);
      } else if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z") {
        this.$emit("undo", event.shiftKey);
      }
    },
    ask(asked) {
      this.waiting.set(++this.requests, asked);
      const { startRow: start, endRow: end, sortModel, filterModel: filters } = asked;
      this.$emit("rows", {
        request: this.requests,
        start,
        end,
        sort: sortModel[0] ?? null,
        filters,
      });
    },
    deliver(request, rows, total, reveal) {
      this.whenIdle(() => {
        this.waiting.get(request)?.successCallback(rows, total);
        this.waiting.delete(request);
        if (reveal) this.reveal(total - 1);
      });
    },
    reveal(index) {
      this.api.setRowCount(index + 1, true);
      this.api.ensureIndexVisible(index);
      this.api.setFocusedCell(index, String(this.table.columns[0][0]));
    },
    refresh() {
      this.whenIdle(() => this.api.refreshInfiniteCache());
    },
    // Rows must not move under a cell that is being typed in.
    whenIdle(action) {
      this.held.push(action);
      this.release();
    },
    release() {
      while (this.held.length && !this.isEditing()) this.held.shift()();
    },
    isEditing() {
      return this.api.getEditingCells().length > 0;
    },
  },
};
