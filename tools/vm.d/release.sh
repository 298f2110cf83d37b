# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Packages of a Debian release other than the host's, from the host's mirror. Nothing
# needs root: apt gets lists of our own, and programs run through their release's loader.

RELEASE_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# release_mirror LABEL: where the host gets the archive that has this label.
release_mirror() {
	# shellcheck disable=SC2016 # apt expands it
	env -u APT_CONFIG apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

# release_sources SUITE...: security updates are left out if the host takes none.
release_sources() {
	local suite mirror

	for suite; do
		if [[ $suite == *-security ]]; then
			mirror=$(release_mirror Debian-Security)
		else
			mirror=$(release_mirror Debian)
		fi
		[[ ! $mirror ]] || echo "deb [arch=amd64 signed-by=$RELEASE_KEYRING] $mirror $suite main"
	done
}

# release_lists DIR SUITE...: with APT_CONFIG=DIR/apt.conf, apt then sees only those suites.
release_lists() {
	local dir=$1

	command -v apt-get >/dev/null || die "Debian's $2 comes through apt, and there is none"
	[[ $(release_mirror Debian) ]] || locked "$CACHE/apt.lock" packages_update
	[[ $(release_mirror Debian) ]] || die "Debian's $2 needs a Debian mirror among apt's sources"
	mkdir -p "$dir/lists/partial"
	release_sources "${@:2}" >"$dir/sources.list"
	# A kernel from backports is as welcome as any other.
	printf '%s\n' 'Package: linux-*' 'Pin: version *' 'Pin-Priority: 500' >"$dir/preferences"
	cat >"$dir/last.conf" <<-END
		Dir::State::Lists "$dir/lists";
		Dir::State::status "/dev/null";
		Dir::Cache "$dir";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::SourceList "$dir/sources.list";
		Dir::Etc::SourceParts "/dev/null";
		Dir::Etc::Preferences "$dir/preferences";
		Dir::Etc::PreferencesParts "/dev/null";
		Acquire::Languages "none";
		Acquire::GzipIndexes "false";
		APT::Default-Release "";
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		#clear APT::Update;
	END
	# apt reads its main file after the host's apt.conf.d, whose proxy we keep.
	[[ ! -r /etc/apt/apt.conf ]] || sed -i '1i #include "/etc/apt/apt.conf";' "$dir/last.conf"
	echo "Dir::Etc::main \"$dir/last.conf\";" >"$dir/apt.conf"
	APT_CONFIG=$dir/apt.conf timeout --foreground 600 apt-get -qq --error-on=any update >&2 ||
		die "apt cannot get the lists of ${*:2}"
}

# release_download DIR PACKAGE...
release_download() {
	(cd "$1" && timeout --foreground 1800 apt-get -qq download "${@:2}" >&2) ||
		die "cannot download ${*:2}"
}

# release_unpack ROOT PACKAGE...: with all that they depend on, but gcc's large sanitizers.
release_unpack() {
	local root=$1 names deb

	mapfile -t names < <(apt-get -qq --print-uris install "${@:2}" |
		awk '$2 !~ /^lib[a-z]+san[0-9]/ { sub(/_.*/, "", $2); print $2 }')
	((${#names[@]})) || die "apt cannot provide ${*:2}"
	mkdir -p "$root/debs"
	release_download "$root/debs" "${names[@]}"
	for deb in "$root"/debs/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$root" --no-same-owner \
			--exclude=./usr/share/{doc,locale,man} --exclude='*lto-dump*' --exclude=lto1 ||
			die "cannot unpack $deb"
	done
	rm -r "$root/debs"
}

# release_wrap ROOT PATH...: makes the programs in PATH run with the libraries in ROOT.
# Each stays in its directory, since gcc finds its parts from there.
release_wrap() {
	local libraries=$1/usr/lib/x86_64-linux-gnu:$1/lib/x86_64-linux-gnu loader programs program

	loader=$(find "$1" -path '*/x86_64-linux-gnu/ld-linux-x86-64.so.2')
	[[ $loader ]] || die "there is no loader in $1"
	mapfile -t programs < <(find "${@:2}" -type f -perm -u+x ! -name '*.so*')
	for program in "${programs[@]}"; do
		[[ $(readelf -l "$program" 2>/dev/null) == *'program interpreter'* ]] || continue
		mv "$program" "$program.elf"
		printf '#!/bin/sh\nexec %s --library-path %s %s "$@"\n' \
			"${loader@Q}" "${libraries@Q}" "${program@Q}.elf" >"$program"
		chmod +x "$program"
	done
}
