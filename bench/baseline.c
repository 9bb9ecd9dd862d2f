/*
 * What a device does with no checking to speak of: the baselines that bench/targets.sh sets svmsoak beside.
 * Usage: baseline gpu|cpu MIB SECONDS NAME... It prints a line for each: its name, its rate and the host cores it took.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	GROUP_SIZE = 256,
	SMALL_BYTES = 4096,
	FILL_BYTES = 1024,
	FILLS_IN_BATCH = 256,
	ALIVE_IN_A_THREAD = 32, /* of `alloc`, which has four threads */
	MAX_ALIVE = 4 * ALIVE_IN_A_THREAD,
	ATOMIC_WORDS = 1 << 20,
	ATOMIC_ITEMS = 1 << 22,
	ATOMIC_STEPS = 16,
	LINK_BYTES = 256 << 20,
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
	cl_command_queue queue, download_queue;
	cl_kernel put, verify, rewrite, scatter;
	uint8_t *block;
	size_t size;
	uint32_t *wrong;
	uint32_t key;
	cl_mem link_buffers[2];
	void *pinned[2];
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

/* The routes of `copy`, in its proportions: four parts within the device, four from the heap and one to it. */
static double copy_along_routes(void)
{
	static uint8_t heap[FILLS_IN_BATCH * SMALL_BYTES];
	for (size_t part = 0; part < 9; part++)
		for (size_t i = 0; i < FILLS_IN_BATCH; i++) {
			uint8_t *on_device = bench.block + i * SMALL_BYTES;
			uint8_t *other = part < 4 ? on_device + FILL_BYTES : heap + i * SMALL_BYTES;
			require(clEnqueueSVMMemcpy(bench.queue, CL_FALSE, part < 8 ? on_device : other,
						   part < 8 ? other : on_device, FILL_BYTES, 0, NULL, NULL));
		}
	return 9 * FILLS_IN_BATCH;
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
	return churn(ALIVE_IN_A_THREAD);
}

static double allocate_as_many(void)
{
	return churn(MAX_ALIVE);
}

static double scatter_atomics(void)
{
	launch(bench.scatter, bench.block, ATOMIC_ITEMS);
	return (double)ATOMIC_ITEMS * ATOMIC_STEPS;
}

static void pin_memory(void)
{
	for (size_t i = 0; i < 2 && !bench.pinned[i]; i++) {
		cl_int status = CL_SUCCESS;
		bench.link_buffers[i] = clCreateBuffer(bench.context, CL_MEM_READ_WRITE, LINK_BYTES, NULL, &status);
		require(status);
		cl_mem on_host = clCreateBuffer(bench.context, CL_MEM_ALLOC_HOST_PTR, LINK_BYTES, NULL, &status);
		require(status);
		bench.pinned[i] = clEnqueueMapBuffer(bench.queue, on_host, CL_TRUE, CL_MAP_WRITE, 0, LINK_BYTES, 0,
						     NULL, NULL, &status);
		require(status);
		memset(bench.pinned[i], 1, LINK_BYTES);
	}
}

static double upload(void)
{
	pin_memory();
	require(clEnqueueWriteBuffer(bench.queue, bench.link_buffers[0], CL_FALSE, 0, LINK_BYTES, bench.pinned[0], 0,
				     NULL, NULL));
	require(clFlush(bench.queue));
	return LINK_BYTES;
}

static double download(void)
{
	pin_memory();
	require(clEnqueueReadBuffer(bench.download_queue, bench.link_buffers[1], CL_FALSE, 0, LINK_BYTES,
				    bench.pinned[1], 0, NULL, NULL));
	require(clFinish(bench.download_queue));
	return LINK_BYTES;
}

static double upload_and_download(void)
{
	const double uploaded = upload();
	return uploaded + download();
}

static const struct baseline {
	const char *name;
	double (*work)(void);
} baselines[] = {
	{ "verify", verify_block },
	{ "rewrite", rewrite_block },
	{ "fills", fill_small_ranges },
	{ "copies", copy_small_ranges },
	{ "copies_along_routes", copy_along_routes },
	{ "allocations", allocate_singly },
	{ "allocations_many_alive", allocate_many },
	{ "allocations_as_many_alive", allocate_as_many },
	{ "atomics", scatter_atomics },
	{ "link_to_device", upload },
	{ "link_to_host", download },
	{ "link_both_ways", upload_and_download },
	{ NULL },
};

static void measure(const struct baseline *baseline, double seconds)
{
	baseline->work();
	require(clFinish(bench.queue));
	const double began = now();
	const clock_t used = clock();
	double amount = 0;
	while (now() - began < seconds) {
		amount += baseline->work();
		require(clFinish(bench.queue));
	}
	const double elapsed = now() - began;
	printf("%s %.0f %.2f\n", baseline->name, amount / elapsed, (double)(clock() - used) / CLOCKS_PER_SEC / elapsed);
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
	bench.download_queue = clCreateCommandQueueWithProperties(bench.context, device, NULL, &status);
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
	bench.size = argc > 4 ? (size_t)strtoull(argv[2], NULL, 10) << 20 : 0;
	const double seconds = argc > 4 ? strtod(argv[3], NULL) : 0;
	if (bench.size < ATOMIC_WORDS * sizeof(cl_uint) || !(seconds > 0)) {
		fputs("Usage: baseline gpu|cpu MIB SECONDS NAME..., with at least 4 MiB\n", stderr);
		return 2;
	}
	set_up(find_device(strcmp(argv[1], "cpu") == 0 ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU));
	for (char **name = argv + 4; *name; name++) {
		const struct baseline *baseline = baselines;
		while (baseline->name && strcmp(baseline->name, *name) != 0)
			baseline++;
		if (!baseline->name) {
			fprintf(stderr, "baseline: there is none named %s\n", *name);
			return 2;
		}
		measure(baseline, seconds);
	}
	return EXIT_SUCCESS;
}
