static inline void answer_host(volatile GLOBAL struct pinned_mailbox *mailbox, struct pinned_trial trial)
{
	if (get_local_id(0) != 0)
		return;
#ifndef FENCE_SEQUENTIAL
	mailbox->has_no_fence = 1;
#else
	mailbox->started = 1;
	FENCE_SEQUENTIAL();
	for (u32 spin = 0; !mailbox->asked; spin++)
		if (spin == trial.max_spins)
			return;
	FENCE_ACQUIRE_RELEASE();
	mailbox->answer = pinned_answer(mailbox->question);
	FENCE_ACQUIRE_RELEASE();
	mailbox->answered = 1;
#endif
}

KERNEL pinned_trial(COMMON_PARAMETERS, struct pinned_trial trial)
{
	FOR_TILES_THEN_STAMP(answer_host((volatile GLOBAL struct pinned_mailbox *)data, trial));
}
