/* The core's arithmetic in plain C, bit for bit, to compare its speed. The sizes are constants, so
 * the compiler can unroll. The classifier has one hidden layer of ReLU neurons. */

#define ONE 4096
#define HALF 2048
#define OPERAND_MAX 8160
#define KEY_INCREMENT 0x9e3779b9u
#define INPUTS CLASSIFIER_INPUTS
#define MEMBER_WORDS (HIDDEN * (INPUTS + 1) + CLASSES * (HIDDEN + 1))
#define IGNORED neuroplane_core core, const struct neuroplane_model *model
#define INLINE static inline __attribute__((always_inline))

INLINE int32_t clip(int32_t value, int32_t low, int32_t high) {
  return value < low ? low : value > high ? high : value;
}

INLINE int32_t saturate(int32_t value) { return clip(value, INT16_MIN, INT16_MAX); }

INLINE int32_t look_up(const int16_t *table, int32_t value) {
  return table[clip((value >> 5) + 512, 0, 1023)];
}

INLINE int32_t neuron(const int16_t *weights, const int16_t *inputs, int count) {
  int64_t sum = weights[count] * ONE + HALF;
  for (int n = 0; n < count; n++) sum += weights[n] * inputs[n];
  return saturate((int32_t)(sum >> 12));
}

/* error * rate, as a power of two. */
INLINE int32_t step_of(int32_t error, int log_rate) {
  uint32_t size = (uint32_t)(error < 0 ? -error : error);
  int leading = 0, exponent;
  if (!size) return 0;
  for (int bits = 8; bits; bits >>= 1)
    if (size >> leading >> bits) leading += bits;
  exponent = (8 * (leading - 1) + (int)(size << 3 >> leading) + log_rate - 128) >> 3;
  if (exponent < 0) return 0;
  return error < 0 ? -(1 << (exponent < 15 ? exponent : 15)) : 1 << (exponent < 14 ? exponent : 14);
}

INLINE int32_t next_fraction(uint32_t *key, int extra_bits) {
  int32_t dither = (int32_t)(*key >> (29 - extra_bits));
  *key += KEY_INCREMENT;
  return (2 * dither + 1) << (12 - extra_bits);
}

INLINE void update(int16_t *weights, const int16_t *inputs, int count, int32_t error,
                   int32_t fraction) {
  int32_t step = step_of(error, CLASSIFIER_RATE_CODE);
  if (!step) return;
  for (int n = 0; n <= count; n++) {
    int32_t operand = (n < count ? inputs[n] : ONE) >> EXTRA_BITS;
    weights[n] = (int16_t)saturate(weights[n] + ((step * operand + fraction) >> 16));
  }
}

INLINE int classifier(const int16_t *row, int32_t *answer, int learning) {
  int32_t fraction = learning ? next_fraction(&classifier_key, EXTRA_BITS) : 0;
  for (int k = 0; k <= CLASSES; k++) answer[k] = 0;
  for (int member = 0; member < MEMBERS; member++) {
    int16_t *first = members + member * MEMBER_WORDS, *second = first + HIDDEN * (INPUTS + 1);
    int16_t hidden[HIDDEN];
    int32_t errors[CLASSES];
    for (int h = 0; h < HIDDEN; h++)
      hidden[h] = (int16_t)clip(neuron(first + h * (INPUTS + 1), row, INPUTS), 0, OPERAND_MAX);
    for (int k = 0; k < CLASSES; k++) {
      int32_t sum = neuron(second + k * (HIDDEN + 1), hidden, HIDDEN);
      int32_t level = look_up(tanh_table, (sum + 1) >> 1);
      answer[k] += level;
      errors[k] = learning ? saturate(2 * (row[INPUTS + k] - level)) : 0;
    }
    if (!learning) continue;
    for (int h = 0; h < HIDDEN; h++) {
      int64_t sum = HALF;
      if (hidden[h] < 8 || hidden[h] >= OPERAND_MAX) continue;
      for (int k = 0; k < CLASSES; k++) sum += second[k * (HIDDEN + 1) + h] * errors[k];
      update(first + h * (INPUTS + 1), row, INPUTS, saturate((int32_t)(sum >> 12)), fraction);
    }
    for (int k = 0; k < CLASSES; k++)
      update(second + k * (HIDDEN + 1), hidden, HIDDEN, errors[k], fraction);
  }
  for (int k = 1; k < CLASSES; k++)
    if (answer[k] > answer[answer[CLASSES]]) answer[CLASSES] = k;
  return 0;
}

static int plain_classifier_predict(IGNORED, const int16_t *row, int32_t *answer) {
  return classifier(row, answer, 0);
}

static int plain_classifier_learn(IGNORED, const int16_t *row, int32_t *answer) {
  return classifier(row, answer, 1);
}

static int plain_map_predict(IGNORED, const int16_t *row, int32_t *answer) {
  uint32_t least = UINT32_MAX;
  int winner = 0;
  for (int unit = 0; unit < GRID_ROWS * GRID_COLUMNS; unit++) {
    uint32_t sum = 0;
    for (int n = 0; n < MAP_INPUTS; n++) {
      int32_t difference = units[unit * MAP_INPUTS + n] - row[n];
      sum += (uint32_t)(difference * difference);
    }
    if (sum < least) least = sum, winner = unit;
  }
  answer[0] = winner / GRID_COLUMNS, answer[1] = winner % GRID_COLUMNS;
  answer[2] = (int32_t)least, answer[3] = least > LIMIT;
  return 0;
}

/* Only the units within REACH of the winner can move, so the others are skipped. */
static int plain_map_learn(IGNORED, const int16_t *row, int32_t *answer) {
  int32_t fraction = next_fraction(&map_key, 0);
  plain_map_predict(core, model, row, answer);
  for (int down = -REACH; down <= REACH; down++)
    for (int along = -REACH; along <= REACH; along++) {
      int32_t r = answer[0] + down, c = answer[1] + along, step;
      if (r < 0 || r >= GRID_ROWS || c < 0 || c >= GRID_COLUMNS) continue;
      step = look_up(kernel, (down * down + along * along) * RADIUS_CODE >> 4);
      if (!(step = step_of(-step, MAP_RATE_CODE))) continue;
      for (int n = 0; n < MAP_INPUTS; n++) {
        int16_t *weight = &units[(r * GRID_COLUMNS + c) * MAP_INPUTS + n];
        *weight += (int16_t)((step * (*weight - clip(row[n], 0, ONE)) + fraction) >> 16);
      }
    }
  return 0;
}
