/* Leaves out ever smaller groups of steps, until the rest fails only as a whole. */
#pragma once

/* `keep` has '1' or '0' for each step. Returns 1 if those steps fail, 0 if not, or an error that ends the search. */
typedef int bisect_trial(void *owner, const char *keep);

/* The steps in `keep` must fail. At least one stays. */
int bisect(char *keep, bisect_trial *fails, void *owner);
