/* The helpers of an exported C program. A line "/ *: NAMES * /" (without the spaces) starts a section, which is
   exported only if one of its names is used. A section may use only those above it. */

/*: CHECK CREATE check status */
static cl_int status;

static void check(cl_int result, const char *call, int line)
{
    if (result == CL_SUCCESS) return;
    printf("WRONG: error %d at line %d, from %s\n", result, line, call);
    exit(1);
}
#define CHECK(call) check(call, #call, __LINE__)
#define CREATE(object, call) (object = call, check(status, #call, __LINE__))

/*: give_up */
static void give_up(const char *problem, const char *subject)
{
    fprintf(stderr, "cannot run the test: %s %s\n", problem, subject);
    exit(2);
}

/*: choose_device platform device */
static cl_platform_id platform;
static cl_device_id device;

static int mentions(const char *text, const char *part)
{
    for (size_t at = 0, i = 0; text[at] != 0; at++) {
        for (i = 0; part[i] != 0 && tolower((unsigned char)text[at + i]) == tolower((unsigned char)part[i]);) i++;
        if (part[i] == 0) return 1;
    }
    return 0;
}

/* Takes the device with this number or with this in its name; by default, the one most like the reported one. */
static void choose_device(const char *wanted)
{
    cl_platform_id platforms[32];
    cl_device_id devices[32];
    cl_uint platform_count = 0, count = 0;
    int chosen = -1, best = 0, number = 0, named = wanted != NULL && *wanted != 0;
    if (clGetPlatformIDs(32, platforms, &platform_count) != CL_SUCCESS) platform_count = 0;
    for (cl_uint p = 0; p < platform_count && p < 32; p++) {
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 32, devices, &count) != CL_SUCCESS) count = 0;
        for (cl_uint d = 0; d < count && d < 32; d++, number++) {
            char family[256] = "", version[256] = "", name[256] = "", driver[256] = "", label[1100];
            clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, 255, family, NULL);
            clGetPlatformInfo(platforms[p], CL_PLATFORM_VERSION, 255, version, NULL);
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, 255, name, NULL);
            clGetDeviceInfo(devices[d], CL_DRIVER_VERSION, 255, driver, NULL);
            snprintf(label, sizeof label, "%s, driver %s (%s, %s)", name, driver, family, version);
            printf("device %d: %s\n", number, label);
            int score = 1 + !strcmp(family, reported_platform) * (1 + !strcmp(name, reported_device) +
                                                                  2 * !strcmp(driver, reported_driver));
            if (named) score = wanted[strspn(wanted, "0123456789")] ? mentions(label, wanted) : atoi(wanted) == number;
            if (score > best) best = score, chosen = number, platform = platforms[p], device = devices[d];
        }
    }
    if (chosen < 0) give_up(named ? "there is no OpenCL device" : "there is no", named ? wanted : "OpenCL device");
    printf("Using device %d%s.\n", chosen, named || best == 5 ? "" : ", which is not the reported device and driver");
    fflush(stdout);
}

/*: take_arguments added_options */
static char **added_options; /* up to a null pointer */

/* Returns the name of the device, if there is one. */
static const char *take_arguments(int count, char **words)
{
    int named = count > 1 && words[1][0] != '-';
    added_options = words + (count > 0) + named;
    return named ? words[1] : getenv("REPRO_DEVICE");
}

/*: on_reported_platform */
static int on_reported_platform(void)
{
    char family[256] = "";
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, 255, family, NULL));
    return strcmp(family, reported_platform) == 0;
}

/*: has_opencl_2 */
static int has_opencl_2(void)
{
    char version[1024] = "";
    CHECK(clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version - 1, version, NULL));
    return strncmp(version, "OpenCL 1.", 9) != 0;
}

/*: supported */
static cl_bitfield supported(cl_device_info what)
{
    cl_bitfield bits = 0;
    return clGetDeviceInfo(device, what, sizeof bits, &bits, NULL) == CL_SUCCESS ? bits : 0;
}

/*: EXTENSION */
static void *extension(const char *name)
{
    void *address = clGetExtensionFunctionAddressForPlatform(platform, name);
    if (address == NULL) give_up("the device lacks", name);
    return address;
}
#define EXTENSION(name) ((name##_fn)extension(#name))

/*: allocate */
static unsigned char *allocate(size_t size)
{
    unsigned char *bytes = calloc(size + 1, 1);
    if (bytes == NULL) give_up("the host is out of", "memory");
    return bytes;
}

/*: with_options */
/* The result lasts until the next call. */
static const char *with_options(const char *recorded)
{
    static char *text;
    size_t size = strlen(recorded);
    for (char **word = added_options; *word != NULL; word++) size += 1 + strlen(*word);
    free(text);
    text = strcpy((char *)allocate(size), recorded);
    for (char **word = added_options; *word != NULL; word++) strcat(strcat(text, " "), *word);
    return text;
}

/*: read_file */
static unsigned char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    if (file == NULL || fseek(file, 0, SEEK_END) != 0) give_up("the current folder has no", path);
    *size = (size_t)ftell(file);
    unsigned char *bytes = allocate(*size);
    rewind(file);
    if (fread(bytes, 1, *size, file) != *size) give_up("cannot read", path);
    fclose(file);
    return bytes;
}

/*: load */
static unsigned char *load(const char *path, size_t size)
{
    size_t found = 0;
    unsigned char *bytes = read_file(path, &found);
    if (found != size) give_up("this file has the wrong size:", path);
    return bytes;
}

/*: repeated */
static unsigned char *repeated(const void *pattern, size_t length, size_t size)
{
    unsigned char *bytes = allocate(size);
    for (size_t at = 0; at < size; at += length) memcpy(bytes + at, pattern, length < size - at ? length : size - at);
    return bytes;
}

/*: placed free_placed */
/* Memory that starts this far into a page, as the application's did: drivers act on a host pointer's alignment. */
static unsigned char *placed(size_t size, size_t page_offset)
{
    unsigned char *block = allocate(size + 3 * 4096), *start = block + 2 * 4096 - (size_t)block % 4096 + page_offset;
    memcpy(start - sizeof block, &block, sizeof block);
    return start;
}

static void CL_CALLBACK free_placed(cl_mem memory, void *start)
{
    void *block;
    (void)memory;
    memcpy(&block, (char *)start - sizeof block, sizeof block);
    free(block);
}

/*: rows pitched_offset */
struct rows {
    size_t length, count, row_pitch, slice_pitch; /* bytes in a row, rows in a slice */
};

static size_t pitched_offset(struct rows layout, size_t packed)
{
    size_t row = packed / layout.length;
    return row / layout.count * layout.slice_pitch + row % layout.count * layout.row_pitch + packed % layout.length;
}

/*: spread */
/* Files hold rows end to end. This stores `size` such bytes, starting at byte `first` of the rows. */
static void spread(unsigned char *to, struct rows layout, const void *from, size_t first, size_t size)
{
    for (size_t i = 0; i < size; i++) to[pitched_offset(layout, first + i)] = ((const unsigned char *)from)[i];
}

/*: gathered */
static unsigned char *gathered(const unsigned char *from, struct rows layout, size_t size)
{
    unsigned char *bytes = allocate(size);
    for (size_t at = 0; at < size; at += layout.length)
        memcpy(bytes + at, from + pitched_offset(layout, at), layout.length);
    return bytes;
}

/*: rebase */
/* The data holds pointers into an allocation that lay at `recorded`. They are made to point into `actual`. */
static void rebase(unsigned char *to, const void *from, size_t first, size_t size, cl_ulong recorded, size_t length,
                   const void *actual)
{
    for (size_t at = first; at + sizeof(cl_ulong) <= size; at += sizeof(cl_ulong)) {
        cl_ulong word;
        memcpy(&word, (const char *)from + at, sizeof word);
        if (word - recorded > length) continue;
        word += (size_t)actual - recorded;
        memcpy(to + at, &word, sizeof word);
    }
}

/*: only_written */
/* A copy of `actual`, with the expected bytes wherever `written` says that no command wrote any. */
static unsigned char *only_written(const void *actual, const void *expected, const unsigned char *written, size_t size)
{
    unsigned char *bytes = allocate(size);
    for (size_t i = 0; i < size; i++) bytes[i] = ((const unsigned char *)(written[i] ? actual : expected))[i];
    return bytes;
}

/*: allocate_svm */
static unsigned char *allocate_svm(cl_context owner, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    cl_bitfield needed = flags & CL_MEM_SVM_ATOMICS             ? CL_DEVICE_SVM_ATOMICS
                         : flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                                                                : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    if (!(supported(CL_DEVICE_SVM_CAPABILITIES) & needed)) give_up("the device lacks", "this kind of SVM");
    unsigned char *bytes = clSVMAlloc(owner, flags, size, alignment);
    check(bytes != NULL ? CL_SUCCESS : CL_OUT_OF_RESOURCES, "clSVMAlloc", __LINE__);
    return bytes;
}

/*: enter */
/* Included files are found from the folder in which the application built its program. */
#ifdef _WIN32
#include <direct.h>
#define chdir _chdir
#else
#include <unistd.h>
#endif
static void enter(const char *folder)
{
    if (chdir(folder) != 0) give_up("the current folder has no", folder);
}

/*: from_source */
static cl_program from_source(cl_context owner, const char *path)
{
    size_t size = 0;
    char *text = (char *)read_file(path, &size);
    cl_program made;
    CREATE(made, clCreateProgramWithSource(owner, 1, (const char *[]){text}, NULL, &status));
    free(text);
    return made;
}

/*: binary_of */
static unsigned char *binary_of(cl_program built, size_t *size)
{
    CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, NULL));
    unsigned char *bytes = allocate(*size);
    CHECK(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    return bytes;
}

/*: program_of */
static cl_program program_of(cl_kernel original)
{
    cl_program found;
    CHECK(clGetKernelInfo(original, CL_KERNEL_PROGRAM, sizeof found, &found, NULL));
    return found;
}

/*: with_log */
static cl_int with_log(cl_program built, cl_int result)
{
    size_t size = 0;
    if (result != CL_SUCCESS && built != NULL &&
        clGetProgramBuildInfo(built, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) == CL_SUCCESS) {
        char *text = (char *)allocate(size);
        if (clGetProgramBuildInfo(built, device, CL_PROGRAM_BUILD_LOG, size, text, NULL) == CL_SUCCESS) puts(text);
        free(text);
    }
    return result;
}

/*: compared wrong */
static unsigned long long compared, wrong;

/*: allow_outliers */
/* Forgives the wrong values of the last read-back if they are at most this fraction of it. */
static void allow_outliers(double fraction)
{
    static unsigned long long compared_before, wrong_before;
    if (wrong > wrong_before && (double)(wrong - wrong_before) <= fraction * (double)(compared - compared_before)) {
        printf("%llu outliers are allowed.\n", wrong - wrong_before);
        wrong = wrong_before;
    }
    compared_before = compared;
    wrong_before = wrong;
}

/*: span is_reported */
struct span {
    size_t count, offset, stride; /* how many values, the byte of the first, and the bytes between them if spaced */
    size_t index, command;        /* for messages: the first one's index, and the command that read them */
    size_t packing;               /* of packed pixels */
    double relative, absolute, ulp;
};

/* Counts a value, and starts a line if it is among the first wrong ones. */
static int is_reported(int is_wrong, const char *name, const char *member, struct span values, size_t i)
{
    compared++;
    if (!is_wrong || ++wrong > 10) return 0;
    if (values.command != 0) printf("command %zu: ", values.command);
    printf("%s[%zu]%s: ", name, values.index + i, member);
    return 1;
}

/*: half_value */
static double half_value(cl_half bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double value = exponent == 0 ? fraction * 0x1p-24 : (1024 + fraction) * 0x1p-25 * (double)(1u << exponent);
    if (exponent == 31) value = fraction != 0 ? NAN : INFINITY;
    return bits >> 15 ? -value : value;
}

/*: magnitude */
static double magnitude(double value) { return value < 0 ? -value : value; }

/*: is_close */
static int is_close(double expected, double actual, struct span values)
{
    if (!isfinite(expected) || !isfinite(actual)) return isnan(expected) && isnan(actual);
    double error = magnitude(expected - actual);
    return error <= values.absolute || error <= values.relative * magnitude(expected) ||
           error <= values.relative * magnitude(actual);
}

/*: underflowed */
/* Devices may flush the numbers below the smallest normal one to zero, or round them coarsely. */
static int underflowed(double expected, double actual, double smallest_normal, double smallest)
{
    return magnitude(expected) <= smallest_normal && magnitude(actual) <= smallest_normal &&
           (expected == 0 || actual == 0 || magnitude(expected - actual) <= 4 * smallest);
}

/*: ulp_apart */
static double ulp_apart(const void *first, const void *second, size_t size)
{
    cl_ulong a = 0, b = 0, sign = (cl_ulong)1 << (8 * size - 1);
    memcpy(&a, first, size);
    memcpy(&b, second, size);
    return (double)((a ^ b) & sign ? (a & ~sign) + (b & ~sign) : a > b ? a - b : b - a);
}

/*: packed_distance */
/* The most steps by which a channel differs. `widths` has a byte for each; the bits above them are undefined. */
static double packed_distance(cl_uint first, cl_uint second, size_t widths)
{
    cl_uint most = 0;
    for (; widths != 0; first >>= widths & 255, second >>= widths & 255, widths >>= 8) {
        cl_uint mask = (1u << (widths & 255)) - 1, a = first & mask, b = second & mask;
        if ((a > b ? a - b : b - a) > most) most = a > b ? a - b : b - a;
    }
    return most;
}

/*: compare_$0 */
static void compare_$0(const char *name, const char *member, const void *actual, const void *expected,
        struct span values)
{
    for (size_t i = 0; i < values.count; i++) {
        $1 a, e;
        size_t at = values.offset + i * (values.stride != 0 ? values.stride : sizeof a);
        memcpy(&a, (const char *)actual + at, sizeof a);
        memcpy(&e, (const char *)expected + at, sizeof e);
        int is_wrong = $2;
        if (is_reported(is_wrong, name, member, values, i))
            printf("expected $3, actual $3\n", $4, $5);
    }
}

/*: conclude */
static int conclude(void)
{
    if (wrong != 0) printf("WRONG: %llu of %llu values differ.\n", wrong, compared);
    else if (compared != 0) printf("OK: all %llu values are as expected.\n", compared);
    else printf("OK: every call succeeded. There were no values to compare.\n");
    if (compared != 0) puts(expected_origin);
    return wrong != 0;
}
