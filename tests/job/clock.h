/* The library's clock, which stands still until a test moves it. MPI keeps the real one. */
#ifndef TESTS_JOB_CLOCK_H
#define TESTS_JOB_CLOCK_H

/* Sets elapsed() to 0. As on different hosts, the library's readings begin at `origin`. */
void start_clock(double origin);
double elapsed(void);
void pass(double seconds);

/* Lets time pass inside a call, after it has first read the clock. */
void pass_in_next_call(double seconds);
void pass_at_each_reading(double seconds);

/* The next thread to publish a commit is held, as it reads the clock, until elapsed() is `end`. */
void hold_next_thread_until(double end);

/* In seconds since 1970; 0 gives the real date. */
void set_date(double date);

#endif
