# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Calls and includes go only down these lists, and never round in a circle. A file's
# source and header count as one. The first pattern that fits gives a file its layer.

LAYERS=(
	'krping' 'command' 'modes/!(common)/*|modes/+([^/])' 'modes/common/*' 'core/session/*'
	'core/fabric/*' 'core/task/*'
	'tools/krping/main' tools/krping/{cmd,page,cluster,host,format,records,util}'/*'
	'getopt' 'lib/*|krping.h'
)

# layers_includes FILE...: prints "FROM TO". krping.h is not the header of krping.c.
layers_includes() {
	grep -H '^#include "' "$@" |
		sed -E 's/\.[ch]:#include "/ /; s/^krping (lib)/krping.h \1/; s/"$//' |
		sed -E '/ krping\.h$/!s/\.h$//'
}

# layers_calls DIR: the same from the objects there.
layers_calls() {
	(cd "$1" && find . -name '*.o' ! -name 'rdma_krping*' ! -name '.*' -printf '%P\n' |
		while read -r object; do
			[[ ! -e $TOP/${object%.o}.c ]] || nm -Ag "$object"
		done) | sed 's/\.o:[0-9a-f]*/ /' |
		awk '$2 == "U" { uses[$1, $3] } $2 != "U" { home[$3] = $1 }
			END { for (use in uses) { split(use, u, SUBSEP); if (u[2] in home) print u[1], home[u[2]] } }'
}

# Sets LAYER to the number of the layer that holds the file $1.
layers_find() {
	for LAYER in "${!LAYERS[@]}"; do
		# shellcheck disable=SC2053 # a pattern
		[[ $1 != @(${LAYERS[LAYER]}) ]] || return 0
	done
	echo "$1 is in no layer"
	return 1
}

# Reads "FROM TO", and fails with what is wrong.
layers_judge() {
	local edges from to upper status=0

	edges=$(sort -u)
	while read -r from to; do
		layers_find "$from" && upper=$LAYER && layers_find "$to" || return
		((upper <= LAYER)) || { echo "$from uses $to, which is above it"; status=1; }
	done <<<"$edges"
	tsort <<<"$edges" 2>&1 >/dev/null || status=1
	return "$status"
}

lint_layers() {
	local sources

	if layers_judge <<<'core/task/wait core/fabric/cq' >/dev/null ||
		layers_judge <<<$'lib/a lib/b\nlib/b lib/a' >/dev/null; then
		echo 'a planted call upwards, or a circle, was missed'
		return 1
	fi
	tools/vm --prepare && make -s -C tools/krping || return
	mapfile -t sources < <(c_files | grep -E '^([^/]+$|(core|modes|lib|tools/krping)/)')
	{
		layers_includes "${sources[@]}"
		layers_calls build/6.12
		layers_calls build/krping
	} | layers_judge
}
