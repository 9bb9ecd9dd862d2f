#!/bin/bash
# Fuzzes the parsers of option values, plans and workers' messages: bench/fuzz.sh SECONDS. It needs clang and its libFuzzer.
# shellcheck source=bench/lib.sh
. "$(dirname "$0")/lib.sh"

seconds=${1:?for how many seconds?}
source=$(dirname "$0")/..
read -ra libraries < <(pkg-config --libs jansson libsystemd sqlite3)
clang -std=gnu11 -D_GNU_SOURCE -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -I"$source/src" \
	"$source"/tests/fuzz/parsers.c "$source"/src/{base,model,store}/*.c \
	"$source"/src/supervisor/{journal,loop,recorder,shift}.c "${libraries[@]}" -o "$scratch/fuzzer"

mkdir "$scratch/corpus"
number=0
while IFS= read -r seed; do
	number=$((number + 1))
	printf %s "$seed" >"$scratch/corpus/$number"
done <"$source/tests/fuzz/seeds.txt"
# An input that breaks a rule is left in this folder as crash-*.
"$scratch/fuzzer" -max_total_time="$seconds" -max_len=8192 -close_fd_mask=2 -verbosity=0 -print_final_stats=1 "$scratch/corpus"
