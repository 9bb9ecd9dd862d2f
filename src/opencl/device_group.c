#include "opencl/device_group.h"

#include <assert.h>
#include <errno.h>

#include "base/heap.h"
#include "base/text.h"

/* Programs are built for all members at once, so each may ask only for what all of them have. */
static void keep_what_both_have(struct target *target, const struct target *other)
{
	target->group_size = (uint32_t)smaller(target->group_size, other->group_size);
	target->language.all_devices_scope &= other->language.all_devices_scope &&
					      CL_VERSION_MAJOR(target->version) == CL_VERSION_MAJOR(other->version);
}

void device_group_add(struct device_group *group, const struct target *target)
{
	assert(group->count < MAX_GROUP_MEMBERS);
	if (!group->members)
		group->members = heap_zeroed(MAX_GROUP_MEMBERS, sizeof *group->members);
	struct group_member *member = &group->members[group->count++];
	member->target = *target;
	member->target.is_in_group = true;
	for (struct group_member *earlier = group->members; earlier < member; earlier++) {
		keep_what_both_have(&earlier->target, &member->target);
		keep_what_both_have(&member->target, &earlier->target);
	}
	TEXT_COPY(member->title, device_title(&target->device).text);
	kind_list_find(&member->kinds, target);
}

int device_group_split(struct device_group *group, struct context *main_context, struct activity *activity)
{
	const struct target *parent = main_context->target;
	const cl_device_partition_property halves[] = { CL_DEVICE_PARTITION_EQUALLY, parent->sub_device_units, 0 };
	cl_device_id handles[MAX_PEERS];
	cl_uint count = 0;
	if (CHECKED(main_context, activity, clCreateSubDevices, parent->handle, halves, COUNT_OF(handles), handles,
		    &count) < 0)
		return -EIO;
	device_group_add(group, parent);
	for (cl_uint i = 0; i < smaller(count, COUNT_OF(handles)); i++) {
		struct target part = *parent;
		part.handle = handles[i];
		part.compute_units = parent->sub_device_units;
		part.is_sub_device = true;
		TEXT_APPEND(part.device.id, "/%u", i);
		device_group_add(group, &part);
		TEXT_FORMAT(group->members[group->count - 1].title, "sub-device %u", i);
	}
	return 0;
}

uint32_t device_group_capabilities(const struct device_group *group, const struct memory_kind *kind)
{
	uint32_t common = kind->capabilities;
	for (const struct group_member *member = group->members; member < group->members + group->count; member++) {
		uint32_t own = 0;
		for (const struct memory_kind *offer = member->kinds.kinds;
		     offer < member->kinds.kinds + member->kinds.count; offer++)
			if (!offer->skip_reason && strcmp(offer->name, kind->name) == 0)
				own = offer->capabilities;
		common &= member->target.language.all_devices_scope ? own : own & ~CAN_HOST_RACE;
	}
	return common;
}

static void name_devices_and_report(void *listener, const struct failure *failure)
{
	const struct device_group *group = listener;
	const struct context *main_context = group->members->context.main_context;
	struct failure named = *failure;
	for (size_t i = 0; i < COUNT_OF(group->between) && group->between[i]; i++)
		TEXT_COPY(named.between[i], group->between[i]->target.device.id);
	main_context->report(main_context->listener, &named);
}

static int create_context(struct device_group *group, struct context *main_context, struct activity *activity,
			  cl_context *handle)
{
	const cl_context_properties properties[] = { CL_CONTEXT_PLATFORM,
						     (cl_context_properties)main_context->target->platform, 0 };
	cl_device_id devices[MAX_GROUP_MEMBERS];
	for (uint32_t i = 0; i < group->count; i++)
		devices[i] = group->members[i].target.handle;
	cl_int status = CL_SUCCESS;
	activity_enter_call(activity, "clCreateContext");
	*handle = clCreateContext(properties, group->count, devices, NULL, NULL, &status);
	/* Another card may be held by its own worker alone, as in an exclusive compute mode. */
	const bool is_refused = !group->members[group->count - 1].target.is_sub_device &&
				(status == CL_INVALID_DEVICE || status == CL_DEVICE_NOT_AVAILABLE);
	if (is_refused)
		group->skip_reason = "the driver refuses a context over these devices, as in an exclusive compute mode";
	return context_check(main_context, activity, is_refused ? CL_SUCCESS : status);
}

int device_group_open(struct device_group *group, struct context *main_context, struct activity *activity)
{
	cl_context handle = NULL;
	int r = create_context(group, main_context, activity, &handle);
	if (r < 0 || group->skip_reason)
		return r;
	pthread_mutex_init(&group->lock, NULL);
	for (uint32_t i = 0; i < group->count && r == 0; i++) {
		struct group_member *member = &group->members[i];
		member->context = (struct context){ .target = &member->target,
						    .handle = handle,
						    .report = name_devices_and_report,
						    .listener = group,
						    .main_context = main_context,
						    .avoids_known_bugs = main_context->avoids_known_bugs,
						    .lock = PTHREAD_MUTEX_INITIALIZER };
		if (i > 0)
			r = CHECKED(&member->context, activity, clRetainContext, handle);
		if (r == 0)
			r = queues_open(&member->queues, &member->context, activity);
	}
	group->is_open = r == 0;
	return r;
}

int device_group_close(struct device_group *group, struct activity *activity)
{
	if (!group->is_open)
		return 0;
	struct group_member *const end = group->members + group->count;
	for (struct group_member *member = group->members; member < end; member++) {
		member->queues.activity = activity;
		if (queues_close(&member->queues) < 0 || context_close(&member->context, activity) < 0)
			return -EIO;
	}
	for (struct group_member *member = group->members; member < end; member++)
		if (member->target.is_sub_device &&
		    CHECKED(&member->context, activity, clReleaseDevice, member->target.handle) < 0)
			return -EIO;
	return 0;
}
