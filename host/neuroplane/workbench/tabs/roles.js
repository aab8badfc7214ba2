// The list of columns: each one's role, and what became of it. Only those in view are drawn.
const RANGE = /^(-?[\d.]+?)\s*\.\.\s*(-?[\d.]+)$/;

export default {
  template: `
    <div class="roles">
      <div class="roles-search">
        <input type="checkbox" aria-label="Tick every column found" title="Tick every column found"
          :checked="allTicked" @change="tick(found, $event.target.checked)">
        <q-input v-model="search" dense outlined clearable aria-label="Find columns"
          :placeholder="'Find among ' + columns.length.toLocaleString('en') + ' columns'" />
      </div>
      <div v-if="ticked.size" class="roles-bulk">
        <span>{{ ticked.size.toLocaleString("en") }} ticked</span>
        <select aria-label="Role of the ticked columns" @change="giveTicked($event.target)">
          <option value="">Give them a role…</option>
          <option v-for="role in roles" :disabled="ticked.size > 1 && single.includes(role)">{{ role }}</option>
        </select>
      </div>
      <div v-if="!found.length" class="muted p-2">No column has that in its name.</div>
      <q-virtual-scroll :items="found" :virtual-scroll-item-size="44" :virtual-scroll-slice-size="30"
        class="roles-list" v-slot="{ item, index }">
        <div :key="item.place" class="role-row" :data-column="item.name">
          <input type="checkbox" :aria-label="'Tick ' + item.name" :checked="ticked.has(item.place)"
            @click="clicked(index, $event)">
          <div class="role-text">
            <bdi class="role-name" :title="item.name">{{ item.name }}</bdi>
            <div class="use muted" :class="{ stale }">{{ item.use }}</div>
          </div>
          <select :aria-label="'Role of ' + item.name" :value="item.role" :class="{ given: item.role !== roles[0] }"
            @change="give([item.place], $event.target.value)">
            <option v-for="role in roles">{{ role }}</option>
          </select>
        </div>
      </q-virtual-scroll>
    </div>`,
  props: { opening: Number, columns: Array, roles: Array, single: Array, stale: Boolean },
  emits: ["assign"],
  data: () => ({ search: "", ticked: new Set(), last: null }),
  computed: {
    // Part of a name or, for spectra, a range of numbers such as 900..1200.
    found() {
      const wanted = (this.search ?? "").trim().toLowerCase();
      const range = wanted.match(RANGE)?.slice(1).map(Number);
      const number = (name) => parseFloat(name.replace(",", ".").match(/-?\d[\d.]*/));
      const within = (value) => Math.min(...range) <= value && value <= Math.max(...range);
      return this.columns.filter(
        ({ name }) => name.toLowerCase().includes(wanted) || (range && within(number(name))),
      );
    },
    allTicked() {
      return this.found.length > 0 && this.found.every(({ place }) => this.ticked.has(place));
    },
  },
  watch: {
    opening() {
      Object.assign(this, { search: "", ticked: new Set(), last: null });
    },
    search() {
      this.last = null;
    },
  },
  methods: {
    tick(columns, on) {
      for (const { place } of columns) on ? this.ticked.add(place) : this.ticked.delete(place);
    },
    clicked(index, event) {
      const other = event.shiftKey ? (this.last ?? index) : index;
      this.tick(
        this.found.slice(Math.min(index, other), Math.max(index, other) + 1),
        event.target.checked,
      );
      this.last = index;
    },
    give(columns, role) {
      this.$emit("assign", { opening: this.opening, columns, role });
    },
    giveTicked(select) {
      this.give([...this.ticked], select.value);
      this.ticked = new Set();
    },
  },
};
