# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What the tests in guests share. Their last arguments are the directories of the keys and of
# the unpacked servers.

[[ ${KRPING_GUEST-} == 1 ]] || { echo 'this runs only in a guest; see guests.sh' >&2; exit 2; }

# shellcheck disable=SC2034 # for the scripts that source this
KEYS=${*: -2:1} SERVERS=${*: -1}

# shellcheck source=tests/cli/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../cli/lib.sh"
# shellcheck source=tests/cluster/findings.sh
. "$TOP/tests/cluster/findings.sh"

KRPING=$TOP/krping LIMIT=1500
# What each run has found goes here, so that a case that passes shows its figures too.
exec {NOTES}>&1

# replace FILE: its text comes from standard input. The guest's /etc is read-only.
replace() {
	cat >"/run/${1##*/}" && mount --bind "/run/${1##*/}" "$1"
}

# set_up_ssh <HOSTS-FILE: no name but these can be looked up.
set_up_ssh() {
	replace /etc/hosts
	replace /etc/nsswitch.conf <<<'hosts: files'
	replace /etc/passwd <<-END
		root:x:0:0::/run/krping:/bin/sh
		sshd:x:100:65534::/run/sshd:/usr/sbin/nologin
	END
	replace /etc/shadow <<<'root:*:1::::::'
	mkdir -m 755 /run/sshd
	mount -t tmpfs -o mode=755 tmpfs /etc/ssh
	cp "$KEYS"/* /etc/ssh
	chmod 600 /etc/ssh/{host,user}
	echo "* $(</etc/ssh/host.pub)" >/etc/ssh/ssh_known_hosts
	echo 'Welcome to a host that talks at every login.' >/etc/ssh/banner
	printf '%s\n' 'IdentityFile /etc/ssh/user' 'KexAlgorithms curve25519-sha256' >/etc/ssh/ssh_config
	printf '%s\n' 'HostKey /etc/ssh/host' 'AuthorizedKeysFile /etc/ssh/user.pub' 'PidFile none' \
		'Banner /etc/ssh/banner' 'StrictModes no' 'LoginGraceTime 600' >/etc/ssh/sshd_config
}

note() {
	sed 's/^/# /' err >&"$NOTES"
}

# cluster STATUS ARG...: an emulated guest may take long over a login.
cluster() {
	exits "$1" cluster --json --timeout 3m "${@:2}"
	note
}

nothing_runs() {
	[[ ! $(</proc/krping) ]] && ! pgrep -x krping >/dev/null
}
