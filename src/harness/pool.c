#include "harness/pool.h"

#include <assert.h>

void pool_init(struct pool *pool, uint64_t size)
{
	*pool = (struct pool){ .size = size, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER };
}

void pool_take(struct pool *pool, uint64_t bytes, struct activity *activity)
{
	assert(bytes <= pool->size);
	activity_set_state(activity, ACTIVITY_IDLE);
	pthread_mutex_lock(&pool->lock);
	const uint64_t place = pool->arrivals++;
	while (place != pool->served || pool->taken + bytes > pool->size)
		pthread_cond_wait(&pool->changed, &pool->lock);
	pool->served++;
	pool->taken += bytes;
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
	activity_set_state(activity, ACTIVITY_BUSY);
}

void pool_give(struct pool *pool, uint64_t bytes)
{
	pthread_mutex_lock(&pool->lock);
	pool->taken -= bytes;
	pthread_cond_broadcast(&pool->changed);
	pthread_mutex_unlock(&pool->lock);
}
