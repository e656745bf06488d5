/* echo ROUNDS: prints how many nanoseconds it takes, at the mover's pace, to wake a process that does nothing but
 * answer. No move can be served sooner on this machine. */
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/client.h"

int main(int count, char **words)
{
    int ends[2];
    if (count != 2 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return 2;
    char byte = 0;
    pid_t child = fork();
    if (child < 0)
        return 2;
    close(ends[child != 0]);
    if (child == 0) {
        while (read(ends[1], &byte, 1) == 1 && write(ends[1], &byte, 1) == 1)
            continue;
        return 0;
    }
    int rounds = (int)strtol(words[1], NULL, 10);
    for (int round = 0; round < rounds; round++) {
        bench_sleep_until(clock_now_ns() + NS_PER_S / BENCH_MOVES_PER_S);
        uint64_t start_ns = clock_now_ns();
        if (write(ends[0], &byte, 1) != 1 || read(ends[0], &byte, 1) != 1)
            return 1;
        printf("%c%" PRIu64, round ? ',' : '[', clock_now_ns() - start_ns);
    }
    puts("]");
    close(ends[0]);
    return waitpid(child, NULL, 0) != child;
}
