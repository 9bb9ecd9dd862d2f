/*
 * The trace of a replay, which the worker writes (opencl/trace) and `svmsoak replay` turns into a program (cli/repro).
 * Each line is one record: its type, tokens that are a letter and numbers, and then texts, each after a tab. The texts
 * are C already, so the reader needs to know nothing of any one call.
 */
#pragma once

#include <stdint.h>

#define TRACE_MAX_BYTES (UINT64_C(512) << 20)

enum trace_record {
	TRACE_OBJECT = 'O',  /* a variable. Texts: the stem of its name, its declaration, and what releases it */
	TRACE_STEP = 'S',    /* texts: statements, an expression that gives a status, and statements after that */
	TRACE_AMEND = 'A',   /* more tokens for the step that TOKEN_STEP names */
	TRACE_ROUND = 'R',   /* the thread begins a round */
	TRACE_SYMPTOM = 'Y', /* the step shows a fault. Text: the right status, or none if the step checks by itself */
	TRACE_FINDING = 'F', /* explains the thread's symptoms since its last one. Texts: the check and the message */
};

/* Objects and steps are numbered from 1, each in the order of their records. */
enum trace_token {
	TOKEN_THREAD = 't',
	TOKEN_STEP = 's',
	TOKEN_ROLE = 'k',
	/* Of an object. */
	TOKEN_SCOPE = 'g',
	TOKEN_BYTES = 'l', /* of memory that it takes */
	TOKEN_UNORDERED = 'o',
	/* Of a step, with an object's number. */
	TOKEN_QUEUE = 'q',
	TOKEN_EVENT = 'e',
	TOKEN_WAITS = 'w',
	TOKEN_MAKES = 'm',
	TOKEN_USES = 'u',    /* besides those that the texts name */
	TOKEN_ENDS = 'z',    /* so the step is there whenever the object is */
	TOKEN_MAY_END = 'y', /* otherwise the object is released at the end */
	/* With object:offset:length. What a kernel or a program has been given counts as its bytes. */
	TOKEN_READS = 'r',
	TOKEN_MAPS = 'c', /* reads, and each byte bears only on the byte at the same place of what the step writes */
	TOKEN_MODIFIES = 'x',
	TOKEN_OVERWRITES = 'v',
	TOKEN_FORGETS = 'f', /* takes back the step's accesses to this object so far */
	/* Without a number. */
	TOKEN_BLOCKS = 'b',
	TOKEN_RETURNED = 'd',
	TOKEN_INVALID = 'i',    /* a sound driver refuses it */
	TOKEN_IMPOSSIBLE = 'n', /* no program can repeat it; the first text says why */
	/* With the status, negated. */
	TOKEN_FAILED = 'p',
};

enum trace_scope {
	SCOPE_LAP,     /* made anew each time that the program repeats its steps */
	SCOPE_PROCESS, /* made once, and shared by the threads */
};

enum trace_role {
	ROLE_PLAIN,
	ROLE_DATA, /* the host writes bytes. Texts: where, and the bytes in hex */
	ROLE_COMMAND,
	ROLE_MARKER,
	ROLE_BARRIER,
	ROLE_FLUSH,
	ROLE_FINISH,
	ROLE_WAIT,
	ROLE_USER_EVENT,
	ROLE_CALLBACK, /* is set on the event that it waits for */
	ROLE_AWAIT,    /* the host waits for a callback, and so for its event */
};

/* In texts, these come before an object's number. Without one, MARK_NAME in an object's own texts stands for itself. */
#define MARK_NAME '$'
#define MARK_DECLARE '`'
/* Stands for a command's last three arguments. */
#define MARK_EVENTS '@'
