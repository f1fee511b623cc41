// Two threads hand a byte back and forth, and switch about 100,000 times a second. It prints the CPU time of a switch, in microseconds.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { TURNS = 50000, WORK = 7000 /* nanoseconds */ };
static int pipes[2][2];

static long now(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  return t.tv_sec * 1000000000L + t.tv_nsec;
}

static void *play(void *given) {
  long side = (long)given;
  char ball;
  for (int turn = 0; turn < TURNS && read(pipes[side][0], &ball, 1) == 1; turn++) {
    for (long start = now(CLOCK_MONOTONIC); now(CLOCK_MONOTONIC) - start < WORK;) {}
    if (write(pipes[!side][1], &ball, 1) != 1) break;
  }
  return 0;
}

int main(void) {
  // On one CPU each turn is one switch, and no time goes to waking an idle CPU.
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET(sched_getcpu(), &here);
  if (sched_setaffinity(0, sizeof here, &here) || pipe(pipes[0]) || pipe(pipes[1]) || write(pipes[0][1], "", 1) != 1) return 1;
  pthread_t other;
  pthread_create(&other, 0, play, (void *)1);
  play(0);
  pthread_join(other, 0);
  printf("%f\n", now(CLOCK_PROCESS_CPUTIME_ID) / 1e3 / (2 * TURNS));
}
