/* Lets a kernel take numpy's default integers where those are 32 bits wide. Part of module.c.
 *
 * Kernels count in 64 bits everywhere, but in WebAssembly `flatnonzero`, `argsort`, `arange` and
 * their like give 32. A call works on a wide copy of such an array, and then writes its changes back.
 */

typedef struct Copy {
    struct Copy *next;
    int *narrow;
    Size count;
    long long wide[];
} Copy;

/* Adds a copy to the list, and returns its numbers; or 0, with a MemoryError set. */
static long long *widen(Copy **copies, Array *array) {
    Size count = 1;
    for (int axis = 0; axis < array->dimensions; axis++) count *= array->shape[axis];
    Copy *copy = PyMem_Calloc(count + sizeof(Copy), sizeof(long long));
    if (!copy) return (void *)PyErr_NoMemory();
    copy->next = *copies, copy->narrow = array->data, copy->count = count;
    for (Size place = 0; place < count; place++) copy->wide[place] = copy->narrow[place];
    return (*copies = copy)->wide;
}

static int is_in_another(Copy *copies, Copy *own, int *number) {
    for (Copy *copy = copies; copy; copy = copy->next)
        if (copy != own && copy->narrow <= number && number < copy->narrow + copy->count) return 1;
    return 0;
}

/* Returns 0 if that cannot give what an array of 64 bits would have: the kernel wrote a number that
 * does not fit, or one that it should also have seen through another argument. */
static int write_back(Copy *copies) {
    for (Copy *copy = copies; copy; copy = copy->next)
        for (Size place = 0; place < copy->count; place++) {
            long long number = copy->wide[place];
            if (number == copy->narrow[place]) continue;
            if (number != (int)number || is_in_another(copies, copy, &copy->narrow[place])) return 0;
            copy->narrow[place] = (int)number;
        }
    return 1;
}

static void discard(Copy *copies) {
    for (Copy *next; copies; copies = next) {
        next = copies->next;
        PyMem_Free(copies);
    }
}
