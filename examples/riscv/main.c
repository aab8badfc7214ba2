/* Runs a classifier and then a map on one core, and the same arithmetic on the CPU alone. */
#define NEUROPLANE_NO_MATH
#include "classifier/neuroplane_model.h"
#include "map/neuroplane_model.h"

#include "data.h"
#include "plain.h"

#define CORE ((neuroplane_core)0x40000000)
#define CONSOLE ((volatile int32_t *)0x10000000)
#define MOST_ANSWER_WORDS 16

static int16_t weights[CLASSIFIER_WEIGHT_WORDS + MAP_WEIGHT_WORDS];

static uint32_t cycles(void) {
  uint32_t now;
  __asm__ volatile("rdcycle %0" : "=r"(now) : : "memory");
  return now;
}

static void heading(const char *name, const char *what) {
  CONSOLE[0] = '\n';
  while (*name) CONSOLE[0] = *name++;
  while (*what) CONSOLE[0] = *what++;
}

static void check(int fault) {
  if (fault) heading("fault", ""), CONSOLE[1] = fault;
}

typedef int (*step)(neuroplane_core, const struct neuroplane_model *, const int16_t *, int32_t *);

/* Prints every answer, and then the cycles that all the rows took, back to back. */
static void run(const char *name, const char *what, step one, const struct neuroplane_model *model,
                const int16_t *rows) {
  static int32_t answers[ROWS * MOST_ANSWER_WORDS];
  uint32_t began = cycles(), taken;
  for (int n = 0; n < ROWS; n++)
    check(one(CORE, model, rows + n * model->row_words, answers + n * model->answer_words));
  while (!(CORE[NEUROPLANE_REG_STATUS] & NEUROPLANE_STATUS_IDLE)) continue;
  taken = cycles() - began;
  heading(name, what);
  for (int n = 0; n < ROWS * model->answer_words; n++) CONSOLE[1] = answers[n];
  CONSOLE[1] = (int32_t)taken;
}

static void print_words(const char *name, const char *what, const int16_t *words, size_t count) {
  heading(name, what);
  while (count--) CONSOLE[1] = *words++;
}

static void on_the_core(const char *name, const struct neuroplane_model *model,
                        const int16_t *rows) {
  check(neuroplane_load(CORE, model));
  run(name, "/core/predict", neuroplane_predict, model, rows);
  run(name, "/core/learn", neuroplane_learn, model, rows);
  check(neuroplane_read_weights(CORE, model, weights));
  print_words(name, "/core/weights", weights, model->weight_words);

  /* As after a restart in mid-frame: the model is loaded afresh, and its learning is put back. */
  CORE[NEUROPLANE_REG_WORD] = 0;
  check(neuroplane_load(CORE, model));
  check(neuroplane_write_weights(CORE, model, weights));
  run(name, "/core/restored", neuroplane_predict, model, rows);
}

/* No mistake hangs the bus or spoils the next answer. */
static void mistakes(void) {
  int32_t answer[MAP_ANSWER_WORDS];
  heading("mistakes", "");
  CONSOLE[1] = neuroplane_predict(CORE, &map_model, map_rows, answer);
  check(neuroplane_load(CORE, &map_model));
  CONSOLE[1] = (int32_t)CORE[NEUROPLANE_REG_ANSWER];
  CONSOLE[1] = neuroplane_learn(CORE, &classifier_model, classifier_rows, answer);
  neuroplane_send(CORE, NEUROPLANE_REQUEST_READ_WEIGHTS, map_rows, 1);
  neuroplane_send(CORE, NEUROPLANE_REQUEST_PREDICT, map_rows + MAP_INPUTS, MAP_INPUTS);
  (void)CORE[NEUROPLANE_REG_ANSWER];
  check(neuroplane_predict(CORE, &map_model, map_rows, answer));
  for (int n = 0; n < MAP_ANSWER_WORDS; n++) CONSOLE[1] = answer[n];
}

int main(void) {
  mistakes();
  on_the_core("classifier", &classifier_model, classifier_rows);
  on_the_core("map", &map_model, map_rows);

  run("classifier", "/cpu/predict", plain_classifier_predict, &classifier_model, classifier_rows);
  run("classifier", "/cpu/learn", plain_classifier_learn, &classifier_model, classifier_rows);
  print_words("classifier", "/cpu/weights", members, sizeof members / sizeof *members);
  run("map", "/cpu/predict", plain_map_predict, &map_model, map_rows);
  run("map", "/cpu/learn", plain_map_learn, &map_model, map_rows);
  print_words("map", "/cpu/weights", units, sizeof units / sizeof *units);
  heading("end", "\n");
  return 0;
}

__asm__(".section .start, \"ax\"\n.global _start\n_start: call main\nebreak\n.text");
