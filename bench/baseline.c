/*
 * What a device does with no checking to speak of: the baselines that bench/targets.sh sets svmsoak beside.
 * Usage: baseline gpu|cpu MIB. It prints one JSON object.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECONDS_EACH 1.0

enum {
	GROUP_SIZE = 256,
	SMALL_BYTES = 4096,
	FILL_BYTES = 1024,
	FILLS_IN_BATCH = 256,
	MAX_ALIVE = 32,
	ATOMIC_WORDS = 1 << 20,
	ATOMIC_ITEMS = 1 << 22,
	ATOMIC_STEPS = 16,
};

static const char *source =
	"uint4 data(size_t i, uint key) { uint h = ((uint)i ^ key) * 0x9E3779B1u; h ^= h >> 15;\n"
	"  return (uint4)(h) * (uint4)(0x85EBCA6Bu, 0xC2B2AE35u, 0x27D4EB2Fu, 0x165667B1u) + key; }\n"
	"#define PARAMETERS global uint4 *p, uint key, global uint *wrong\n"
	"#define I get_global_id(0)\n"
	"kernel void put(PARAMETERS) { p[I] = data(I, key); }\n"
	"kernel void verify(PARAMETERS) { if (any(p[I] != data(I, key))) atomic_inc(wrong); }\n"
	"kernel void rewrite(PARAMETERS) { if (any(p[I] != data(I, key))) atomic_inc(wrong); p[I] = data(I, key + 1); "
	"}\n"
	"kernel void scatter(PARAMETERS) {\n"
	"  for (uint n = 0; n < 16; n++) atomic_inc((global uint *)p + (data(I, n).x >> 12)); }\n";

static struct {
	cl_context context;
	cl_command_queue queue;
	cl_kernel put, verify, rewrite, scatter;
	uint8_t *block;
	size_t size;
	uint32_t *wrong;
	uint32_t key;
} bench;

static void require(cl_int status)
{
	if (status == CL_SUCCESS)
		return;
	fprintf(stderr, "baseline: OpenCL error %d\n", status);
	exit(EXIT_FAILURE);
}

static void *allocate(size_t size)
{
	void *pointer = clSVMAlloc(bench.context, CL_MEM_READ_WRITE, size, 0);
	require(pointer ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE);
	return pointer;
}

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void launch(cl_kernel kernel, void *pointer, size_t items)
{
	require(clSetKernelArgSVMPointer(kernel, 0, pointer));
	require(clSetKernelArg(kernel, 1, sizeof bench.key, &bench.key));
	require(clSetKernelArgSVMPointer(kernel, 2, bench.wrong));
	require(clEnqueueNDRangeKernel(bench.queue, kernel, 1, NULL, &items, &(size_t){ GROUP_SIZE }, 0, NULL, NULL));
}

/* Each of these does some work, and returns how much. */

static double verify_block(void)
{
	launch(bench.verify, bench.block, bench.size / sizeof(cl_uint4));
	return (double)bench.size;
}

static double rewrite_block(void)
{
	launch(bench.rewrite, bench.block, bench.size / sizeof(cl_uint4));
	bench.key++;
	return 2 * (double)bench.size;
}

static double fill_small_ranges(void)
{
	for (size_t i = 0; i < FILLS_IN_BATCH; i++)
		require(clEnqueueSVMMemFill(bench.queue, bench.block + i * SMALL_BYTES, &i, 4, FILL_BYTES, 0, NULL,
					    NULL));
	require(clEnqueueSVMMap(bench.queue, CL_TRUE, CL_MAP_READ, bench.block, (size_t)FILLS_IN_BATCH * SMALL_BYTES, 0,
				NULL, NULL));
	require(clEnqueueSVMUnmap(bench.queue, bench.block, 0, NULL, NULL));
	return FILLS_IN_BATCH;
}

static double copy_small_ranges(void)
{
	for (size_t i = 0; i < FILLS_IN_BATCH; i++)
		require(clEnqueueSVMMemcpy(bench.queue, CL_FALSE, bench.block + i * SMALL_BYTES,
					   bench.block + i * SMALL_BYTES + FILL_BYTES, FILL_BYTES, 0, NULL, NULL));
	return FILLS_IN_BATCH;
}

static double churn(size_t alive)
{
	void *blocks[MAX_ALIVE];
	for (size_t i = 0; i < alive; i++) {
		blocks[i] = allocate(SMALL_BYTES);
		launch(bench.put, blocks[i], SMALL_BYTES / sizeof(cl_uint4));
		launch(bench.verify, blocks[i], SMALL_BYTES / sizeof(cl_uint4));
		require(clFinish(bench.queue));
	}
	for (size_t i = 0; i < alive; i++)
		clSVMFree(bench.context, blocks[i]);
	return (double)alive;
}

static double allocate_singly(void)
{
	return churn(1);
}

static double allocate_many(void)
{
	return churn(MAX_ALIVE);
}

static double scatter_atomics(void)
{
	launch(bench.scatter, bench.block, ATOMIC_ITEMS);
	return (double)ATOMIC_ITEMS * ATOMIC_STEPS;
}

static double measure(double (*work)(void))
{
	work();
	require(clFinish(bench.queue));
	const double began = now();
	double amount = 0;
	while (now() - began < SECONDS_EACH) {
		amount += work();
		require(clFinish(bench.queue));
	}
	return amount / (now() - began);
}

static double processor_seconds(void)
{
	return (double)clock() / CLOCKS_PER_SEC;
}

static cl_device_id find_device(cl_device_type type)
{
	cl_platform_id platforms[16];
	cl_uint count = 0;
	require(clGetPlatformIDs(16, platforms, &count));
	cl_device_id device = NULL;
	for (cl_uint i = 0; i < count && i < 16; i++)
		if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
			return device;
	require(CL_DEVICE_NOT_FOUND);
	return NULL;
}

static void set_up(cl_device_id device)
{
	cl_int status = CL_SUCCESS;
	bench.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
	require(status);
	bench.queue = clCreateCommandQueueWithProperties(bench.context, device, NULL, &status);
	require(status);
	cl_program program = clCreateProgramWithSource(bench.context, 1, &source, NULL, NULL);
	require(clBuildProgram(program, 1, &device, "", NULL, NULL));
	bench.put = clCreateKernel(program, "put", NULL);
	bench.verify = clCreateKernel(program, "verify", NULL);
	bench.rewrite = clCreateKernel(program, "rewrite", NULL);
	bench.scatter = clCreateKernel(program, "scatter", NULL);
	bench.block = allocate(bench.size);
	bench.wrong = allocate(sizeof *bench.wrong);
	launch(bench.put, bench.block, bench.size / sizeof(cl_uint4));
}

int main(int argc, char **argv)
{
	bench.size = argc == 3 ? (size_t)strtoull(argv[2], NULL, 10) << 20 : 0;
	if (bench.size < ATOMIC_WORDS * sizeof(cl_uint)) {
		fputs("Usage: baseline gpu|cpu MIB, with at least 4\n", stderr);
		return 2;
	}
	set_up(find_device(strcmp(argv[1], "cpu") == 0 ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU));
	printf("{\"verify\": %.0f", measure(verify_block));
	const double began = now();
	const double used = processor_seconds();
	printf(", \"rewrite\": %.0f", measure(rewrite_block));
	printf(", \"cores\": %.2f", (processor_seconds() - used) / (now() - began));
	printf(", \"fills\": %.0f", measure(fill_small_ranges));
	printf(", \"copies\": %.0f", measure(copy_small_ranges));
	printf(", \"allocations\": %.0f", measure(allocate_singly));
	printf(", \"allocations_many_alive\": %.0f", measure(allocate_many));
	printf(", \"atomics\": %.0f}\n", measure(scatter_atomics));
	return EXIT_SUCCESS;
}
