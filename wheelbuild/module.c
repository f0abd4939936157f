/* ecs_movement._kernels._native: calls the compiled kernels from Python.
 *
 * A call checks its arguments against the kernel's Layout and flattens them into words, which the
 * kernel's entry point (entry_points.py) puts together again. Results come back in the same words.
 *
 * It includes no system header, so that one machine can build it for every platform. The
 * declarations below are those of Python's stable ABI for 3.11, and of numpy's array object.
 */

typedef __INTPTR_TYPE__ Size;
typedef struct Object { Size references; struct Object *type; } Object;
typedef struct { const char *name; void *function; int flags; const char *doc; } Method;
typedef struct {
    Object head; void *init; Size index; Object *copy;
    const char *name, *doc; Size size; Method *methods; void *slots, *traverse, *clear, *free;
} Module;
typedef struct {
    Object head; void *data; int dimensions; Size *shape, *strides; Object *base, *dtype; int flags;
} Array;

enum { METH_VARARGS = 0x1, METH_FASTCALL = 0x80, PY_EQ = 2, STABLE_ABI = 3 };
enum { C_CONTIGUOUS = 0x1, ALIGNED = 0x100, WRITEABLE = 0x400 };

#ifdef _WIN32
#define PYTHON __declspec(dllimport) extern
#define EXPORT __declspec(dllexport)
int _fltused; /* Windows wants this symbol in any program that uses floats. */
#else
#define PYTHON extern
#define EXPORT __attribute__((visibility("default")))
#endif

PYTHON Object *PyExc_ImportError;
PYTHON Object *PyExc_MemoryError;
PYTHON Object *PyExc_RuntimeError;
PYTHON Object *PyExc_TypeError;
PYTHON Object PyTuple_Type;
PYTHON Object *PyBool_FromLong(long);
PYTHON char *PyBytes_AsString(Object *);
PYTHON Object *PyBytes_FromStringAndSize(const char *, Size);
PYTHON Object *PyCFunction_GetSelf(Object *);
PYTHON Object *PyCMethod_New(Method *, Object *, Object *, Object *);
PYTHON int PyErr_ExceptionMatches(Object *);
PYTHON Object *PyErr_Format(Object *, const char *, ...);
PYTHON Object *PyErr_NoMemory(void);
PYTHON Object *PyErr_Occurred(void);
PYTHON void PyErr_Clear(void);
PYTHON void PyEval_RestoreThread(void *);
PYTHON void *PyEval_SaveThread(void);
PYTHON double PyFloat_AsDouble(Object *);
PYTHON Object *PyFloat_FromDouble(double);
PYTHON long long PyLong_AsLongLong(Object *);
PYTHON Object *PyLong_FromLongLong(long long);
PYTHON void *PyMem_Calloc(Size, Size);
PYTHON void PyMem_Free(void *);
PYTHON int PyModule_AddIntConstant(Object *, const char *, long);
PYTHON int PyModule_AddStringConstant(Object *, const char *, const char *);
PYTHON Object *PyModule_Create2(Module *, int);
PYTHON Object *PyObject_CallObject(Object *, Object *);
PYTHON int PyObject_IsTrue(Object *);
PYTHON int PyObject_RichCompareBool(Object *, Object *, int);
PYTHON int PyThread_acquire_lock(void *, int);
PYTHON void *PyThread_allocate_lock(void);
PYTHON void PyThread_release_lock(void *);
PYTHON Object *PyTuple_GetItem(Object *, Size);
PYTHON Object *PyTuple_New(Size);
PYTHON int PyTuple_SetItem(Object *, Size, Object *);
PYTHON Size PyTuple_Size(Object *);
PYTHON int PyType_IsSubtype(Object *, Object *);
PYTHON int PyUnicode_CompareWithASCIIString(Object *, const char *);
PYTHON int PyArg_ParseTuple(Object *, const char *, ...);
PYTHON Object *Py_BuildValue(const char *, ...);
PYTHON void Py_DecRef(Object *);

typedef union { void *address; long long integer; double real; } Word;

/* numba's calling convention: a status, with places for the result and for an exception. */
typedef int Entry(void **result, void **exception, Word *addresses, Word *integers, Word *reals);
enum { RETURNED = 0, RETURNED_NONE = -2 };

typedef struct { Method method; Entry *plain, *wide; } Kernel;

static Object *call(Object *binding, Object *const *arguments, Size count);

#include "kernels.h" /* Generated: MOST_WORDS, and the table `kernels`. */
#include "widening.h"

/* As in _kernels/layouts.py. */
enum { NONE, FLOAT, INT, BOOL, ARRAY, TUPLE };
enum { KIND, NAME, ELEMENT, DIMENSIONS, PARTS, NARROW_ELEMENT };

/* A Layout, in a form that is quick to read at each call. A tuple's parts follow it. */
typedef struct { Object *name, *element, *narrow_element; int kind, size; } Part;

/* What `bind` keeps for each kernel, as a tuple. The Parts are bytes, and borrow from ARGUMENTS. */
enum { ARGUMENTS, RESULT, RELEASES_GIL, ARRAY_TYPE, NUMBER, ARGUMENT_PARTS };

typedef struct { Object *name, *array_type; const Part *part; Word *next; Copy **copies; } Packing;

static int use_wide;

static long long integer_at(Object *tuple, Size place) {
    return PyLong_AsLongLong(PyTuple_GetItem(tuple, place));
}

/* Returns how many Parts the layout takes. With no `parts`, it only counts them. */
static Size flatten(Object *layout, Part *parts) {
    Object *inner = PyTuple_GetItem(layout, PARTS);
    int kind = integer_at(layout, KIND), count = PyTuple_Size(inner);
    Size used = 1;
    if (parts)
        *parts = (Part){PyTuple_GetItem(layout, NAME), PyTuple_GetItem(layout, ELEMENT),
                        PyTuple_GetItem(layout, NARROW_ELEMENT), kind,
                        kind == ARRAY ? integer_at(layout, DIMENSIONS) : count};
    for (int place = 0; place < count; place++)
        used += flatten(PyTuple_GetItem(inner, place), parts ? parts + used : 0);
    return used;
}

static int is_instance(Object *value, Object *type) {
    return value->type == type || PyType_IsSubtype(value->type, type);
}

static int holds(Array *array, Object *dtype) {
    return array->dtype == dtype || PyObject_RichCompareBool(array->dtype, dtype, PY_EQ) == 1;
}

static int pack_array(Packing *packing, const Part *part, Object *value) {
    const int flags = C_CONTIGUOUS | ALIGNED | WRITEABLE;
    Array *array = (Array *)value;
    if (!is_instance(value, packing->array_type) || (array->flags & flags) != flags
        || array->dimensions != part->size)
        return 0;
    void *data = array->data;
    if (!holds(array, part->element)
        && !(holds(array, part->narrow_element) && (data = widen(packing->copies, array))))
        return 0;
    packing->next++->address = data;
    for (int axis = 0; axis < array->dimensions; axis++)
        packing->next++->integer = array->shape[axis];
    return 1;
}

/* Returns 0, with a TypeError set, if the value does not fit the next Part. */
static int pack(Packing *packing, Object *value) {
    Word *word = packing->next;
    const Part *part = packing->part++;
    switch (part->kind) {
    case FLOAT:
        packing->next++->real = PyFloat_AsDouble(value);
        if (word->real != -1.0 || !PyErr_Occurred()) return 1;
        break;
    case INT:
        packing->next++->integer = PyLong_AsLongLong(value);
        if (word->integer != -1 || !PyErr_Occurred()) return 1;
        break;
    case BOOL:
        packing->next++->integer = PyObject_IsTrue(value);
        if (word->integer != -1) return 1;
        break;
    case ARRAY:
        if (pack_array(packing, part, value)) return 1;
        break;
    case TUPLE:
        if (!is_instance(value, part->element) || PyTuple_Size(value) != part->size) break;
        for (int place = 0; place < part->size; place++)
            if (!pack(packing, PyTuple_GetItem(value, place))) return 0;
        return 1;
    }
    if (PyErr_ExceptionMatches(PyExc_MemoryError)) return 0;
    PyErr_Clear();
    PyErr_Format(PyExc_TypeError, "kernel %S: %S does not fit its annotation: %R", packing->name,
                 part->name, value);
    return 0;
}

static Object *unpack(Object *layout, Word **next) {
    switch (integer_at(layout, KIND)) {
    case NONE: return Py_BuildValue("");
    case FLOAT: return PyFloat_FromDouble((*next)++->real);
    case INT: return PyLong_FromLongLong((*next)++->integer);
    case BOOL: return PyBool_FromLong((*next)++->integer != 0);
    }
    Object *parts = PyTuple_GetItem(layout, PARTS), *type = PyTuple_GetItem(layout, ELEMENT);
    Size count = PyTuple_Size(parts);
    Object *tuple = PyTuple_New(count);
    for (Size place = 0; tuple && place < count; place++) {
        Object *part = unpack(PyTuple_GetItem(parts, place), next);
        if (!part || PyTuple_SetItem(tuple, place, part)) {
            Py_DecRef(tuple);
            return 0;
        }
    }
    if (!tuple || type == &PyTuple_Type) return tuple;
    Object *named = PyObject_CallObject(type, tuple);
    Py_DecRef(tuple);
    return named;
}

/* Returns how many words they take; or -1, with a TypeError set. */
static Size pack_all(Object *binding, Object *const *arguments, Size count, Word *words,
                     Copy **copies) {
    const Part *all = (const Part *)PyBytes_AsString(PyTuple_GetItem(binding, ARGUMENT_PARTS));
    Packing packing = {all->name, PyTuple_GetItem(binding, ARRAY_TYPE), all + 1, words, copies};
    if (count != all->size) {
        PyErr_Format(PyExc_TypeError, "kernel %S takes %d arguments, not %zd", all->name, all->size,
                     count);
        return -1;
    }
    for (Size place = 0; place < count; place++)
        if (!pack(&packing, arguments[place])) {
            discard(*copies);
            return -1;
        }
    return packing.next - words;
}

static Entry *entry_of(Object *binding) {
    Kernel *kernel = &kernels[integer_at(binding, NUMBER)];
    return use_wide ? kernel->wide : kernel->plain;
}

/* Returns 0 if the kernel raised an exception. */
static int run(Entry *entry, Word *words) {
    void *none, *exception;
    int status = entry(&none, &exception, words, words, words);
    return status == RETURNED || status == RETURNED_NONE;
}

static Object *failure(Object *binding, Object *kind, const char *message) {
    return PyErr_Format(kind, message, PyTuple_GetItem(PyTuple_GetItem(binding, ARGUMENTS), NAME));
}

/* Ends a call, and gives its result. */
static Object *finish(Object *binding, int returned, Word *results, Copy *copies) {
    int written = write_back(copies);
    discard(copies);
    if (!returned)
        return failure(binding, PyExc_RuntimeError,
                       "kernel %S raised an exception: NUMBA_DISABLE_JIT=1 will show which");
    if (!written)
        return failure(binding, PyExc_TypeError,
                       "kernel %S wrote what an array of 32 bits cannot take: make it np.int64");
    return unpack(PyTuple_GetItem(binding, RESULT), &results);
}

static Object *call(Object *binding, Object *const *arguments, Size count) {
    Word words[MOST_WORDS];
    Copy *copies = 0;
    if (pack_all(binding, arguments, count, words, &copies) < 0) return 0;
    Entry *entry = entry_of(binding);
    void *thread = integer_at(binding, RELEASES_GIL) ? PyEval_SaveThread() : 0;
    int returned = run(entry, words);
    if (thread) PyEval_RestoreThread(thread);
    return finish(binding, returned, words, copies);
}

#include "workers.h"

/* share(kernel, threads, piece, *arguments) makes that call `piece` items at a time, on several
 * threads, and returns the greatest result. The arguments start with 0 and a count, or with rows. */
static Object *share(Object *module, Object *const *given, Size count) {
    Object *binding = PyCFunction_GetSelf(given[0]);
    Word words[MOST_WORDS];
    Copy *copies = 0;
    Job job = {.words = words};
    if (!binding || !prepare(&signals[0])) return 0;
    if ((job.word_count = pack_all(binding, given + 3, count - 3, words, &copies)) < 0) return 0;
    job.entry = entry_of(binding);
    job.threads = PyLong_AsLongLong(given[1]), job.piece = PyLong_AsLongLong(given[2]);
    job.takes_rows = is_instance(given[3], PyTuple_GetItem(binding, ARRAY_TYPE));
    job.returns = integer_at(PyTuple_GetItem(binding, RESULT), KIND) != NONE;
    void *thread = PyEval_SaveThread();
    run_job(&job);
    PyEval_RestoreThread(thread);
    Word greatest = {.integer = 0};
    for (int number = 0; number < MOST_THREADS; number++)
        if (job.greatest[number] > greatest.integer) greatest.integer = job.greatest[number];
    return finish(binding, !job.failed, &greatest, copies);
}

/* bind(arguments, result, releases_gil, numpy.ndarray) gives the function that calls a kernel. */
static Object *bind(Object *module, Object *given) {
    Object *arguments, *result, *array_type, *name;
    int releases_gil;
    if (!PyArg_ParseTuple(given, "OOpO", &arguments, &result, &releases_gil, &array_type)
        || !(name = PyTuple_GetItem(arguments, NAME)))
        return 0;
    for (int number = 0; kernels[number].method.name; number++) {
        if (PyUnicode_CompareWithASCIIString(name, kernels[number].method.name)) continue;
        Object *parts = PyBytes_FromStringAndSize(0, flatten(arguments, 0) * sizeof(Part));
        if (!parts) return 0;
        flatten(arguments, (Part *)PyBytes_AsString(parts));
        Object *binding =
            Py_BuildValue("OOiOiN", arguments, result, releases_gil, array_type, number, parts);
        if (!binding) return 0;
        Object *function = PyCMethod_New(&kernels[number].method, binding, 0, 0);
        Py_DecRef(binding);
        return function;
    }
    return PyErr_Format(PyExc_ImportError, "kernel %S was not built into this wheel", name);
}

#ifdef __x86_64__
typedef struct { unsigned a, b, c, d; } Registers;

static Registers cpuid(unsigned leaf) {
    Registers r;
    __asm__("cpuid" : "=a"(r.a), "=b"(r.b), "=c"(r.c), "=d"(r.d) : "a"(leaf), "c"(0));
    return r;
}

/* The features in targets.py, and a system that keeps the wide registers across a task switch. */
static int can_use_wide(void) {
    const unsigned osxsave_and_avx = 3u << 27, bmi_and_avx2 = 1u << 3 | 1u << 5 | 1u << 8;
    unsigned kept, unused;
    if (cpuid(0).a < 7 || (cpuid(1).c & osxsave_and_avx) != osxsave_and_avx) return 0;
    __asm__ volatile("xgetbv" : "=a"(kept), "=d"(unused) : "c"(0));
    return (kept & 6) == 6 && (cpuid(7).b & bmi_and_avx2) == bmi_and_avx2;
}
#else
static int can_use_wide(void) { return 0; }
#endif

static Method methods[] = {
    {"bind", bind, METH_VARARGS, 0},
    {"share", share, METH_FASTCALL, 0},
    {"serve", serve, METH_VARARGS, 0},
    {"forget_workers", forget_workers, METH_VARARGS, 0},
    {0},
};
static Module definition = {.head = {1, 0}, .name = "_native", .size = -1, .methods = methods};

EXPORT Object *PyInit__native(void) {
    Object *module = PyModule_Create2(&definition, STABLE_ABI);
    use_wide = can_use_wide();
    if (module && (PyModule_AddStringConstant(module, "VARIANT", use_wide ? "wide" : "plain")
                   || PyModule_AddIntConstant(module, "MOST_THREADS", MOST_THREADS))) {
        Py_DecRef(module);
        return 0;
    }
    return module;
}
