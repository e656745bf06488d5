/* What every fuzz target defines. libFuzzer supplies main(), and tests/fuzz/seeds/NAME holds the first inputs. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

#endif
