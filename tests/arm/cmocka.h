/* As much of cmocka as the unit tests use, since Debian has none for its cross compiler. The first
 * failure ends the program. */
#ifndef ARM_CMOCKA_H
#define ARM_CMOCKA_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

#define cmocka_unit_test(test)                                                                     \
    {                                                                                              \
#test, test                                                                                \
    }
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
    run_tests(tests, sizeof(tests) / sizeof *(tests))

#define print_error(...) fprintf(stderr, __VA_ARGS__)
#define _fail(file, line) (print_error("%s:%d: failed\n", file, line), exit(1))
#define fail_msg(...) (print_error(__VA_ARGS__), _fail(__FILE__, __LINE__))
#define assert_true(claim) ((claim) ? (void)0 : _fail(__FILE__, __LINE__))
#define assert_false(claim) assert_true(!(claim))
#define assert_null(pointer) assert_false(pointer)
#define assert_non_null(pointer) assert_true(pointer)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_in_range(value, low, high) assert_true(is_in_range(value, low, high))
#define assert_memory_equal(a, b, size) assert_false(memcmp(a, b, size))
#define assert_string_equal(a, b) assert_false(strcmp(a, b))

static inline int is_in_range(uintmax_t value, uintmax_t low, uintmax_t high)
{
    return value >= low && value <= high;
}

/* Runs those whose names hold $ONLY_TESTS. */
static inline int run_tests(const struct CMUnitTest *tests, size_t count)
{
    const char *only = getenv("ONLY_TESTS");
    size_t n_run = 0;
    for (size_t i = 0; i < count; i++) {
        if (only && !strstr(tests[i].name, only))
            continue;
        void *state = NULL;
        n_run++;
        tests[i].run(&state);
        printf("passed on Arm: %s\n", tests[i].name);
    }
    return n_run == 0;
}

#endif
