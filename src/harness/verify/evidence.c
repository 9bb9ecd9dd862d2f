#include "harness/verify/evidence.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

enum {
	WIDEST_GAP_IN_A_RANGE = 8, /* a wrong byte is right by chance now and then */
	WIDEST_OVERRUN = 256,
};

static void begin_range(struct evidence *evidence, uint64_t offset)
{
	struct diagnosis *diagnosis = &evidence->diagnosis;
	const uint64_t stride = offset - evidence->last_range_begin;
	evidence->strides_differ |= diagnosis->range_count > 1 && stride != diagnosis->stride;
	diagnosis->stride = stride;
	evidence->last_range_begin = offset;
	if (diagnosis->range_count++ < DIAGNOSIS_RANGES)
		diagnosis->ranges[diagnosis->range_count - 1].offset = offset;
}

void evidence_add_byte(struct evidence *evidence, uint64_t offset, uint8_t expected, uint8_t actual)
{
	struct diagnosis *diagnosis = &evidence->diagnosis;
	if (actual == expected)
		return;
	if (diagnosis->wrong_bytes++ == 0 || offset - evidence->last_wrong > WIDEST_GAP_IN_A_RANGE)
		begin_range(evidence, offset);
	evidence->last_wrong = offset;
	if (diagnosis->range_count <= DIAGNOSIS_RANGES)
		diagnosis->ranges[diagnosis->range_count - 1].length = offset + 1 - evidence->last_range_begin;
	for (uint32_t bit = 0; bit < 8; bit++)
		if ((actual ^ expected) >> bit & 1)
			(actual >> bit & 1 ? diagnosis->to_one : diagnosis->to_zero)[offset % 8 * 8 + bit]++;
}

void evidence_add_word(struct evidence *evidence, struct mismatch word)
{
	for (uint32_t byte = 0; byte < 8; byte++)
		evidence_add_byte(evidence, word.offset + byte, (uint8_t)(word.expected >> 8 * byte),
				  (uint8_t)(word.actual >> 8 * byte));
}

/* How many bytes from `from` on, in this direction, hold the span's data, up to the last of them that is wrong. */
static uint64_t measure_run(const struct block_excerpt *excerpt, struct span span, uint64_t from, int64_t direction,
			    uint64_t most, uint64_t *wrong)
{
	uint64_t run = 0;
	for (uint64_t done = 0, place = from; done < most && place - excerpt->offset < excerpt->length;
	     done++, place += (uint64_t)direction) {
		const uint64_t index = place - excerpt->offset;
		if (excerpt->actual[index] != span_byte(span, place))
			break;
		if (excerpt->actual[index] != excerpt->expected[index]) {
			run = done + 1;
			++*wrong;
		}
	}
	return run;
}

void command_clues_add_bytes(struct command_clues *clues, uint64_t bytes)
{
	clues->min_bytes = clues->min_bytes && bytes ? smaller(clues->min_bytes, bytes) : clues->min_bytes + bytes;
	clues->max_bytes = larger(clues->max_bytes, bytes);
}

static void add_command(struct command_clues *clues, const struct overlay *command, struct span background,
			const struct block_excerpt *excerpt)
{
	const uint64_t begin = command->span.begin;
	const uint64_t end = begin + command->length;
	uint64_t wrong = 0;
	for (uint64_t place = larger(begin, excerpt->offset); place < smaller(end, excerpt->offset + excerpt->length);
	     place++)
		wrong += excerpt->actual[place - excerpt->offset] != excerpt->expected[place - excerpt->offset];
	uint64_t at_end = 0;
	uint64_t at_start = 0;
	uint64_t beyond = 0;
	const uint64_t tail = measure_run(excerpt, background, end - 1, -1, command->length, &at_end);
	const uint64_t head = measure_run(excerpt, background, begin, 1, command->length, &at_start);
	const uint64_t overrun = measure_run(excerpt, command->span, end, 1, WIDEST_OVERRUN, &beyond);
	if (wrong == 0 && overrun == 0)
		return;

	uint64_t bytes = 0;
	if (wrong == 0) {
		clues->overran++;
		bytes = overrun;
	} else if (tail == command->length) {
		clues->dropped++;
	} else if (at_end == wrong) {
		clues->short_at_end++;
		bytes = tail;
	} else if (at_start == wrong) {
		clues->short_at_start++;
		bytes = head;
	}
	clues->commands_hit++;
	clues->unaligned += command->length % 4 != 0;
	command_clues_add_bytes(clues, bytes);
}

void evidence_add_commands(struct evidence *evidence, const struct image *image, const struct block_excerpt *excerpt)
{
	for (const struct overlay *command = image->overlays; command < image->overlays + image->overlay_count;
	     command++) {
		evidence->commands.noun = strstr(image->command, "copy") ? "copy" : image->command;
		add_command(&evidence->commands, command, (struct span){ .key = image->key }, excerpt);
	}
}

/* Returns whether the commands explain the wrong bytes. */
static bool blame_commands(const struct command_clues *clues, struct diagnosis *diagnosis)
{
	const uint32_t hit = clues->commands_hit;
	/* A command that is shorter than what each loses is dropped whole. */
	const bool at_end = clues->short_at_end && clues->short_at_end + clues->dropped == hit;
	const bool at_start = clues->short_at_start && clues->short_at_start + clues->dropped == hit;
	if (hit == 0 || diagnosis->range_count > 2 * hit ||
	    !(at_end || at_start || clues->dropped == hit || clues->overran == hit))
		return false;

	char which[64];
	if (hit == 1)
		TEXT_FORMAT(which, "one %s", clues->noun);
	else
		TEXT_FORMAT(which, "%u %s%s", hit, clues->unaligned == hit && hit > 8 ? "unaligned " : "",
			    strcmp(clues->noun, "copy") == 0   ? "copies"
			    : strcmp(clues->noun, "fill") == 0 ? "fills"
							       : "writes");
	char amount[64] = "";
	if (clues->min_bytes != clues->max_bytes)
		TEXT_FORMAT(amount, "%" PRIu64 " to ", clues->min_bytes);
	TEXT_APPEND(amount, "%" PRIu64 " byte%s", clues->max_bytes, text_plural(clues->max_bytes));

	if (at_end || at_start)
		TEXT_FORMAT(diagnosis->summary, "the %s %s of %s %s not written", at_end ? "last" : "first", amount,
			    which, clues->max_bytes == 1 ? "is" : "are");
	else if (clues->overran)
		TEXT_FORMAT(diagnosis->summary, "%s wrote %s past the end", which, amount);
	else
		TEXT_FORMAT(diagnosis->summary, "%s wrote nothing", which);
	TEXT_APPEND(diagnosis->summary, BLAMES_DRIVER);
	return true;
}

/* The one bit of a word that was ever wrong, or -1. */
static int find_only_bit(const struct diagnosis *diagnosis)
{
	int only = -1;
	for (int bit = 0; bit < DIAGNOSIS_BITS; bit++)
		if (diagnosis->to_one[bit] || diagnosis->to_zero[bit])
			only = only == -1 ? bit : -2;
	return only < 0 ? -1 : only;
}

/* Bits are numbered within their 64-bit word everywhere, so the word is named beside the byte. */
static void append_address(char *text, size_t room, uint64_t offset)
{
	text_append(text, room, " (offset 0x%" PRIx64 ", in the 64-bit word at 0x%" PRIx64 ")", offset,
		    round_down(offset, 8));
}

static void describe_extent(const struct evidence *evidence, char *text, size_t room)
{
	const struct diagnosis *diagnosis = &evidence->diagnosis;
	const int bit = find_only_bit(diagnosis);
	const uint64_t first = diagnosis->ranges[0].offset;
	if (bit >= 0 && diagnosis->wrong_bytes == 1 && !evidence->is_partial) {
		text_format(text, room, "bit %d flipped to %d at one address", bit, diagnosis->to_one[bit] > 0);
		append_address(text, room, first);
		return;
	}
	text_format(text, room, "%s%" PRIu64 " wrong byte%s from offset 0x%" PRIx64,
		    evidence->is_partial ? "at least " : "", diagnosis->wrong_bytes,
		    text_plural(diagnosis->wrong_bytes), first);
	if (diagnosis->range_count > 1)
		text_append(text, room, ", in %u places", diagnosis->range_count);
	if (diagnosis->stride)
		text_append(text, room, " %" PRIu64 " bytes apart", diagnosis->stride);
	if (bit >= 0)
		text_append(text, room, ", always in bit %d of a 64-bit word", bit);
}

static void describe_stuck_cell(struct evidence *evidence)
{
	struct diagnosis *diagnosis = &evidence->diagnosis;
	const uint8_t stuck = evidence->stuck_at_one | evidence->stuck_at_zero;
	const uint64_t offset = evidence->retested_offset;
	*diagnosis->summary = '\0';
	for (uint64_t bit = 0; bit < 8; bit++)
		if (stuck >> bit & 1)
			TEXT_APPEND(diagnosis->summary, "%sbit %" PRIu64 " stuck at %d",
				    *diagnosis->summary ? ", " : "", offset % 8 * 8 + bit,
				    evidence->stuck_at_one >> bit & 1);
	TEXT_APPEND(diagnosis->summary, " at %s",
		    diagnosis->wrong_bytes == 1 ? "one address" : "one of several wrong addresses");
	append_address(diagnosis->summary, sizeof diagnosis->summary, offset);
	TEXT_APPEND(diagnosis->summary, ": likely the memory");
}

void evidence_sum_up(struct evidence *evidence)
{
	struct diagnosis *diagnosis = &evidence->diagnosis;
	if (diagnosis->range_count < 3 || evidence->strides_differ)
		diagnosis->stride = 0;
	if (diagnosis->cause == CAUSE_STUCK_CELL) {
		describe_stuck_cell(evidence);
		return;
	}
	if (diagnosis->cause == CAUSE_WRONG_DATA && !evidence->is_partial &&
	    blame_commands(&evidence->commands, diagnosis))
		return;

	describe_extent(evidence, diagnosis->summary, sizeof diagnosis->summary);
	if (*diagnosis->origin)
		TEXT_APPEND(diagnosis->summary, ", holding %s", diagnosis->origin);
	const char *cell =
		evidence->retest_passed_caches ? "no stuck cell" : "the byte takes new data, if only in a cache";
	if (diagnosis->cause == CAUSE_BAD_READ)
		TEXT_APPEND(diagnosis->summary, ": a bad read, since the data was right when read again");
	else if (diagnosis->cause == CAUSE_WRONG_DATA)
		TEXT_APPEND(diagnosis->summary, ": wrong stored data; %s", cell);
	else if (evidence->was_overwritten)
		TEXT_APPEND(
			diagnosis->summary,
			": unknown whether the read or the stored data was wrong, as it was overwritten at once; %s",
			cell);
	else
		TEXT_APPEND(diagnosis->summary, ": cause unknown");
}
