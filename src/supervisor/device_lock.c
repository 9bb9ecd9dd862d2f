/*
 * The lock is a name in the abstract socket namespace. Unlike a file it needs no folder that all users may write to,
 * cannot go stale, and lets the kernel vouch for who holds it.
 */
#include "supervisor/device_lock.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/json_util.h"
#include "base/text.h"

static int name_holder(int lock, const struct sockaddr *address, socklen_t length, struct error *error)
{
	struct ucred holder = { 0 };
	socklen_t size = sizeof holder;
	if (connect(lock, address, length) < 0 || getsockopt(lock, SOL_SOCKET, SO_PEERCRED, &holder, &size) < 0 ||
	    holder.pid == 0)
		return error_set(error, -EBUSY, "another svmsoak is testing it");
	return error_set(error, -EBUSY, "another svmsoak is testing it: process %d of user %u", holder.pid, holder.uid);
}

static int lock_name(const char *name, struct error *error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	text_format(address.sun_path + 1, sizeof address.sun_path - 1, "svmsoak/%s", name);
	const socklen_t length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address.sun_path + 1));

	const int lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (lock < 0)
		return error_set(error, -EIO, "cannot lock it: %m");
	if (bind(lock, (struct sockaddr *)&address, length) == 0 && listen(lock, SOMAXCONN) == 0)
		return lock;
	const int r = errno == EADDRINUSE ? name_holder(lock, (struct sockaddr *)&address, length, error)
					  : error_set(error, -EIO, "cannot lock it: %m");
	close(lock);
	return r;
}

/* Slices of a card share its address, and each is tested by itself. */
static bool is_shared(const struct device *device, const json_t *inventory, const char *key, const char *name)
{
	uint32_t count = 0;
	FOR_EACH(listed, json_object_get(inventory, "devices"))
		count += member_is(listed, "platform", device->platform) && member_is(listed, key, name);
	return count > 1;
}

int device_lock(const struct device *device, const json_t *inventory, struct device_lock *lock, struct error *error)
{
	const struct {
		const char *key;
		const char *name;
	} names[] = { { "id", device->id }, { "uuid", device->uuid }, { "pci", device->pci } };

	*lock = (struct device_lock){ .count = 0 };
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		const char *name = names[i].name;
		if (i > 0 &&
		    (!*name || strcmp(name, device->id) == 0 || is_shared(device, inventory, names[i].key, name)))
			continue;
		const int held = lock_name(name, error);
		if (held < 0) {
			device_unlock(lock);
			return held;
		}
		lock->sockets[lock->count++] = held;
	}
	return 0;
}

void device_unlock(struct device_lock *lock)
{
	while (lock->count > 0)
		close(lock->sockets[--lock->count]);
}
