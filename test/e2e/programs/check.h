/* Assertions for the programs that use a model. Include it after a header that
 * declares IngotError. */

#ifndef INGOT_TEST_E2E_PROGRAMS_CHECK_H
#define INGOT_TEST_E2E_PROGRAMS_CHECK_H

#include <stdio.h>
#include <stdlib.h>

static IngotError error;

static void check(int holds, int line, const char *condition) {
  if (holds)
    return;
  fprintf(stderr, "line %d: %s; last error: %s\n", line, condition,
          error.message);
  exit(1);
}

#define CHECK(condition) check((condition) != 0, __LINE__, #condition)

#endif
