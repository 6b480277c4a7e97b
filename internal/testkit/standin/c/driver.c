// A stand-in for the CUDA driver. Device memory is host memory, and kernels are known by name:
//
//   scale(float *x, float factor)   multiplies one element for each thread of the block
//   echo(u64 *out, u64 value)       stores the first 8 bytes of its second parameter
//   greet, fault, hang, crash       do as they say; with STANDIN_HANG set, every kernel hangs
//
// A module with the word "bogus" fails to compile at that line, and so does PTX 9. With STANDIN_TRACE
// set, the calls that describe something print what they were given.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRACE(...) (getenv("STANDIN_TRACE") ? printf(__VA_ARGS__) : 0)

enum { OK = 0, INVALID_VALUE = 1, NO_DEVICE = 100, NO_CONTEXT = 201, INVALID_PTX = 218,
	UNSUPPORTED_VERSION = 222, NOT_FOUND = 500, ILLEGAL_ADDRESS = 700 };

struct attribute { int id; union { uint32_t words[16]; uint64_t alignment; }; };
struct config { uint32_t grid[3], block[3], shared; void *stream; struct attribute *attributes; uint32_t count; };
struct extent { size_t size[3]; int format; uint32_t channels, flags; };
struct side { size_t origin[4]; int memory; void *host, *device, *array, *unused; size_t pitch, height; };
struct transfer { struct side from, to; size_t size[3]; };
struct resource { int kind; void *texels; int format; uint32_t channels; size_t bytes; };
struct sampling { int address[3], filter; uint32_t flags; };

static __thread void *current; // a context belongs to a thread, as in the real driver
static int pending;            // the fault that the next wait reports
static char variable[16];

int cuInit(unsigned flags) { return flags ? INVALID_VALUE : getenv("STANDIN_NO_DEVICE") ? NO_DEVICE : OK; }
int cuDriverGetVersion(int *version) { *version = 12040; return OK; }
int cuDeviceGetCount(int *count) { *count = 1; return OK; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal + 7; return OK; }
int cuDeviceGetName(char *name, int length, int device) { snprintf(name, length, "Stand-in GPU"); return device != 7; }

int cuGetErrorName(int code, const char **name) {
	*name = code == ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : code == INVALID_PTX ? "CUDA_ERROR_INVALID_PTX" : "CUDA_ERROR_UNKNOWN";
	return OK;
}

int cuGetErrorString(int code, const char **text) { *text = code == ILLEGAL_ADDRESS ? "bad address" : "refused"; return OK; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
	*value = attribute == 16 ? 4 : attribute == 39 ? 2048 : attribute == 75 ? 9 : 0;
	return device != 7;
}

int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &pending; return device != 7; }
int cuCtxSetCurrent(void *context) { current = context; return OK; }
int cuCtxSetLimit(int limit, size_t value) { if (limit == 0) TRACE("stack %zu\n", value); return OK; }
int cuCtxSynchronize(void) { return current ? pending : NO_CONTEXT; }

int cuMemAlloc_v2(void **address, size_t size) {
	return !current ? NO_CONTEXT : size == 0 ? INVALID_VALUE : posix_memalign(address, 256, size);
}

int cuMemFree_v2(void *address) { free(address); return OK; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return OK; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t size) { memcpy(to, from, size); return OK; }

int cuModuleLoadDataEx(char **module, const char *text, unsigned count, int *options, void **values) {
	void *value[16] = {0};
	for (unsigned i = 0; i < count; i++) value[options[i]] = values[i];
	if (!strncmp(text, ".version 9", 10)) {
		snprintf(value[5], (size_t)value[6], "ptxas application ptx input, line 1; fatal   : Unsupported %.12s; current version is '8.4'", text);
		return UNSUPPORTED_VERSION;
	}
	const char *mistake = strstr(text, "bogus");
	if (mistake) {
		int line = 1;
		for (const char *p = text; p < mistake; p++) line += *p == '\n';
		snprintf(value[5], (size_t)value[6], "ptxas application ptx input, line %d; error   : Not a name of any known instruction: 'bogus'\n"
			"ptxas fatal   : Ptx assembly aborted due to errors", line);
		return INVALID_PTX;
	}
	if (value[12])
		snprintf(value[3], (size_t)value[4], "ptxas info    : Compiling entry function 'scale' for 'sm_90'\n"
			"ptxas info    : Function properties for scale\n"
			"ptxas         .     24 bytes stack frame, 12 bytes spill stores, 16 bytes spill loads\nptxas info    : Used 40 registers");
	*module = strdup(text);
	return OK;
}

int cuModuleUnload(char *module) { free(module); return OK; }

int cuModuleGetFunction(char **function, char *module, const char *name) {
	*function = strdup(name);
	return strstr(module, name) ? OK : NOT_FOUND;
}

int cuModuleGetGlobal_v2(void **address, size_t *size, char *module, const char *name) {
	*address = variable, *size = sizeof variable;
	return strstr(module, name) ? OK : NOT_FOUND;
}

int cuFuncGetAttribute(int *value, int attribute, char *function) {
	*value = attribute == 0 ? 512 : attribute == 1 ? 64 : attribute == 3 ? 24 : attribute == 4 ? 40 : -1;
	return !function;
}

int cuFuncSetAttribute(char *function, int attribute, int value) { TRACE("%s attribute %d = %d\n", function, attribute, value); return OK; }

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, char *function, int threads, size_t shared) {
	*blocks = shared ? 1 : threads <= 64 ? 24 : 1536 / threads;
	return !function;
}

int cuLaunchKernel(char *name, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
	unsigned shared, void *stream, void **params, void **extra) {
	if (!current) return NO_CONTEXT;
	if (stream || extra) return INVALID_VALUE;
	TRACE("launch %s grid %u %u %u block %u %u %u shared %u variable %d\n", name, gx, gy, gz, bx, by, bz, shared, variable[0]);
	if (!strcmp(name, "scale"))
		for (unsigned i = 0; i < bx; i++) (*(float **)params[0])[i] *= *(float *)params[1];
	if (!strcmp(name, "echo")) memcpy(*(void **)params[0], params[1], 8);
	if (!strcmp(name, "greet")) printf("hello from the stand-in\n");
	if (!strcmp(name, "fault")) pending = ILLEGAL_ADDRESS;
	if (!strcmp(name, "crash")) abort();
	while (!strcmp(name, "hang") || getenv("STANDIN_HANG")) sleep(1);
	return OK;
}

int cuLaunchCooperativeKernel(char *name, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
	unsigned shared, void *stream, void **params) {
	TRACE("cooperative\n");
	return cuLaunchKernel(name, gx, gy, gz, bx, by, bz, shared, stream, params, NULL);
}

int cuLaunchKernelEx(struct config *c, char *name, void **params, void **extra) {
	for (struct attribute *a = c->attributes; a < c->attributes + c->count; a++)
		TRACE("launch attribute %d = %u %u %u\n", a->id, a->words[0], a->words[1], a->words[2]);
	return cuLaunchKernel(name, c->grid[0], c->grid[1], c->grid[2], c->block[0], c->block[1], c->block[2], c->shared, c->stream, params, extra);
}

int cuEventCreate(float **event, unsigned flags) { *event = malloc(sizeof(float)); return flags; }
int cuEventDestroy_v2(float *event) { free(event); return OK; }
int cuEventRecord(float *event, void *stream) { static float now; *event = now += 0.25f; return stream != NULL; }
int cuEventElapsedTime(float *elapsed, float *start, float *end) { *elapsed = *end - *start; return OK; }

int cuTensorMapEncodeTiled(uint64_t *map, int type, uint32_t rank, float *base, uint64_t *dims, uint64_t *strides,
	uint32_t *box, uint32_t *steps, int interleave, int swizzle, int promotion, int fill) {
	if ((uintptr_t)map % 64 || interleave || promotion || fill) return INVALID_VALUE;
	TRACE("tensor map type %d swizzle %d first %g", type, swizzle, *base);
	for (uint32_t i = 0; i < rank; i++) TRACE(" [%lu %lu %u %u]", dims[i], i ? strides[i - 1] : 0, box[i], steps[i]);
	TRACE("\n");
	*map = 1234;
	return OK;
}

int cuTensorMapEncodeIm2col(uint64_t *map, int type, uint32_t rank, float *base, uint64_t *dims, uint64_t *strides, int *lower, int *upper,
	uint32_t channels, uint32_t pixels, uint32_t *steps, int interleave, int swizzle, int promotion, int fill) {
	TRACE("im2col rank %u from %d to %d box %u %u step %u swizzle %d fill %d\n", rank, *lower, *upper, channels, pixels, steps[1], swizzle, fill);
	*map = 4321;
	return interleave || promotion;
}

int cuArray3DCreate_v2(void **array, struct extent *e) {
	TRACE("array %zu %zu %zu format %#x channels %u\n", e->size[0], e->size[1], e->size[2], e->format, e->channels);
	if (e->flags) TRACE("array flags %u\n", e->flags);
	*array = calloc(1, 1);
	return OK;
}

int cuArrayDestroy(void *array) { free(array); return OK; }

int cuMemcpy3D_v2(struct transfer *t) {
	if (t->from.memory == 3) { // as if a kernel had stored 42 in the surface's first byte
		memset((void *)t->to.device, 0, t->size[0] * t->size[1] * t->size[2]);
		*(char *)t->to.device = 42;
		return t->to.memory != 2 || !t->from.array;
	}
	TRACE("copy %zu %zu %zu pitch %zu height %zu first %d\n", t->size[0], t->size[1], t->size[2], t->from.pitch, t->from.height, *(char *)t->from.device);
	return t->from.memory != 2 || t->to.memory != 3 || !t->to.array;
}

int cuTexObjectCreate(uint64_t *handle, struct resource *r, struct sampling *s, void *view) {
	TRACE("texture kind %d bytes %zu address %d %d filter %d flags %u\n", r->kind, r->bytes, s->address[0], s->address[1], s->filter, s->flags);
	*handle = 77;
	return view || !r->texels;
}

int cuTexObjectDestroy(uint64_t handle) { return handle != 77; }

int cuSurfObjectCreate(uint64_t *handle, struct resource *r) { *handle = 88; return r->kind || !r->texels; }
int cuSurfObjectDestroy(uint64_t handle) { return handle != 88; }
int cuModuleGetSurfRef(char **reference, char *module, const char *name) { return cuModuleGetFunction(reference, module, name); }
int cuSurfRefSetArray(char *name, void *array, unsigned flags) { TRACE("%s surface\n", name); return !array || flags; }

int cuModuleGetTexRef(char **reference, char *module, const char *name) { return cuModuleGetFunction(reference, module, name); }
int cuTexRefSetFormat(char *name, int format, int channels) { TRACE("%s format %#x channels %d\n", name, format, channels); return OK; }
int cuTexRefSetArray(char *name, void *array, unsigned flags) { TRACE("%s array\n", name); return !array || flags != 1; }
int cuTexRefSetAddress_v2(size_t *offset, char *name, void *texels, size_t size) { TRACE("%s bytes %zu\n", name, size); *offset = 0; return !texels; }
int cuTexRefSetAddressMode(char *name, int dimension, int mode) { if (dimension == 0) TRACE("%s address %d\n", name, mode); return OK; }
int cuTexRefSetFilterMode(char *name, int mode) { TRACE("%s filter %d\n", name, mode); return OK; }
int cuTexRefSetFlags(char *name, unsigned flags) { TRACE("%s flags %u\n", name, flags); return OK; }
