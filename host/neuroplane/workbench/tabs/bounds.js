// Two fields and a slider. What is sent is the very text that a field shows.
export default {
  props: ["name", "ticks", "low", "high", "error"],
  emits: ["limit"],
  template: `
    <div>
      <div class="flex no-wrap gap-2">
        <q-input
          v-for="(word, side) in { low: 'At least', high: 'At most' }" :key="side"
          class="flex-1 min-w-0" :class="side" dense outlined stack-label
          :label="word" :aria-label="name + ' ' + word.toLowerCase()" placeholder="no limit"
          :model-value="texts[side]"
          @update:model-value="edit(side, $event)" @blur="send" @keydown.enter="send"
        />
      </div>
      <div v-if="ticks.length" class="px-2 no-print">
        <q-range
          dense class="mt-2" :min="0" :max="ticks.length - 1" :model-value="held ?? thumbs"
          @update:model-value="slide" @change="release" @pan="$event === 'end' && release()"
        />
        <div class="flex justify-between text-xs text-gray-600 -mx-2">
          <span>{{ ticks[0] }}</span><span>{{ ticks.at(-1) }}</span>
        </div>
      </div>
      <div v-if="error" class="limit-error text-xs text-red-800" role="alert">{{ error }}</div>
    </div>`,
  data() {
    return { texts: { low: this.low, high: this.high }, unsent: new Set(), held: null };
  },
  computed: {
    thumbs() {
      const min = this.nearest(this.low) ?? 0;
      return { min, max: Math.max(min, this.nearest(this.high) ?? this.ticks.length - 1) };
    },
  },
  watch: {
    low() {
      this.take("low");
    },
    high() {
      this.take("high");
    },
    error(now) {
      if (!now) ["low", "high"].forEach(this.take);
    },
  },
  methods: {
    nearest(text) {
      if (text === "") return null;
      const distances = this.ticks.map((tick) =>
        Math.abs(tick.replace(",", ".") - text.replace(",", ".")),
      );
      return distances.indexOf(Math.min(...distances));
    },
    // The server's value gives way to one that is being typed or dragged.
    take(side) {
      if (!this.unsent.has(side)) this.texts[side] = this[side];
      if (!this.unsent.size) this.held = null;
    },
    edit(side, text) {
      this.texts[side] = text;
      this.unsent.add(side);
    },
    slide({ min, max }) {
      const before = this.held ?? this.thumbs;
      if (min !== before.min) this.edit("low", min === 0 ? "" : this.ticks[min]);
      if (max !== before.max)
        this.edit("high", max === this.ticks.length - 1 ? "" : this.ticks[max]);
      this.held = { min, max };
    },
    release(last) {
      if (last) this.slide(last);
      this.send();
    },
    send() {
      for (const side of this.unsent) this.$emit("limit", side, this.texts[side]);
      this.unsent.clear();
    },
  },
};
