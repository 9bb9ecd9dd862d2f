/* A driver's compiler writes files, and reports a full disk as a kernel that does not build. */
#pragma once

/* One of the folders that compilers use, if it has no room; else NULL. */
const char *compiler_full_folder(void);
