/* Shares one call of a kernel among threads, with no Python between the pieces. Part of module.c.
 *
 * Each thread works through a range of its own, so that its items stay in its cache from one kernel
 * to the next, and then helps with the others. The caller never waits for a worker to turn up.
 */

#ifdef __wasm__
enum { MOST_THREADS = 1 }; /* Pyodide cannot start any. */
#else
enum { MOST_THREADS = 32 };
#endif
enum { CACHE_LINE = 64 };
enum { SPINS = 6000 }; /* A tenth of a millisecond or so: longer than the gaps within a tick. */

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define SWAP(place, value) __atomic_exchange_n(&(place), value, __ATOMIC_SEQ_CST)
#define ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_SEQ_CST)

typedef struct { _Alignas(CACHE_LINE) Size next, stop; } Range;

typedef struct {
    Entry *entry;
    Word *words;
    Size word_count, threads, piece, failed;
    int takes_rows; /* The items are its first argument, and not a start and a stop. */
    int returns;
    long long greatest[MOST_THREADS]; /* Floats that are not negative sort as their bits do. */
    Range ranges[MOST_THREADS];
} Job;

/* One thread's wait for another. */
typedef struct { _Alignas(CACHE_LINE) Size called, asleep; void *lock; } Signal;

static Signal signals[MOST_THREADS]; /* The first is the caller's. */
static Job *posted;
static Size helping, busy;

static void notify(Signal *signal) {
    SWAP(signal->called, 1);
    if (SWAP(signal->asleep, 0)) PyThread_release_lock(signal->lock);
}

/* Waking from sleep takes longer than most pieces of work, so it first watches for a while. */
static void wait_for(Signal *signal) {
    for (int spin = 0; spin < SPINS && !LOAD(signal->called); spin++)
#if defined __x86_64__
        __asm__ volatile("pause");
#elif defined __aarch64__
        __asm__ volatile("isb");
#else
        continue;
#endif
    while (!SWAP(signal->called, 0)) {
        SWAP(signal->asleep, 1);
        if (!LOAD(signal->called) || !SWAP(signal->asleep, 0)) PyThread_acquire_lock(signal->lock, 1);
    }
}

/* Returns 0, with an error set, if there is no memory for its lock. */
static int prepare(Signal *signal) {
    if (!signal->lock && (signal->lock = PyThread_allocate_lock()))
        PyThread_acquire_lock(signal->lock, 1);
    return signal->lock || PyErr_NoMemory();
}

static void work_on(Job *job, Size number) {
    Word words[MOST_WORDS];
    long long greatest = 0;
    for (Size place = 0; place < job->word_count; place++) words[place] = job->words[place];
    for (Size turn = 0; turn < job->threads; turn++) {
        Range *range = &job->ranges[(number + turn) % job->threads];
        for (Size start; (start = ADD(range->next, job->piece)) < range->stop;) {
            Size stop = start + job->piece < range->stop ? start + job->piece : range->stop;
            words[0].integer = start, words[1].integer = stop;
            if (job->takes_rows) {
                words[0].address = (long long *)job->words[0].address + start;
                words[1].integer = stop - start;
            }
            if (!run(job->entry, words)) SWAP(job->failed, 1);
            if (job->returns && words[0].integer > greatest) greatest = words[0].integer;
        }
    }
    if (greatest > job->greatest[number]) job->greatest[number] = greatest;
}

/* Returns once all the work is done. Call it without the GIL. */
static void run_job(Job *job) {
    Size count = job->words[1].integer;
    for (Size part = 0; part < job->threads; part++) {
        job->ranges[part].next = count * part / job->threads;
        job->ranges[part].stop = count * (part + 1) / job->threads;
    }
    if (SWAP(busy, 1)) { /* Another of the game's threads has the workers. */
        work_on(job, 0);
        return;
    }
    SWAP(posted, job);
    for (Size number = 1; number < job->threads; number++) notify(&signals[number]);
    work_on(job, 0);
    SWAP(posted, (Job *)0);
    while (LOAD(helping)) wait_for(&signals[0]);
    SWAP(busy, 0);
}

/* serve(number) makes the calling thread a worker, and never returns. */
static Object *serve(Object *module, Object *given) {
    int number;
    if (!PyArg_ParseTuple(given, "i", &number) || !prepare(&signals[number])) return 0;
    PyEval_SaveThread();
    for (;;) {
        wait_for(&signals[number]);
        ADD(helping, 1);
        Job *job = LOAD(posted);
        if (job) work_on(job, number);
        if (ADD(helping, -1) == 1) notify(&signals[0]);
    }
}

/* For the child of a fork, which has none of the threads. */
static Object *forget_workers(Object *module, Object *given) {
    for (int number = 0; number < MOST_THREADS; number++) {
        signals[number].called = signals[number].asleep = 0;
        signals[number].lock = 0;
    }
    posted = 0, helping = busy = 0;
    return Py_BuildValue("");
}
