# shellcheck shell=sh disable=SC2154 # common.sh comes first
# For bundle and image: prov with its loader and libraries, and their licences.

# credit FILE: notes that a file of this machine is shipped.
credit() {
	realpath "$1" >>"$stage/credited"
}

credited_packages() {
	# With a merged /usr, dpkg may know a file by either of its names, and fails on the other.
	sed 'p; s|^/usr||' "$stage/credited" | xargs -d '\n' dpkg-query --search 2>/dev/null |
		sed '/diversion /d; s|: /usr/|: /|' >"$stage/owners"
	sed 's|^/usr||' "$stage/credited" | while read -r file; do
		grep -qF ": $file" "$stage/owners" || die "$file is from no Debian package, so its licence is unknown"
	done
	sed 's/[:,].*//' "$stage/owners" | sort -u
}

# add_notices DIR: the licences of all that was credited.
add_notices() {
	notices=$1/share/doc/prov/licenses
	packages=$(credited_packages)
	mkdir "$notices"
	cp -RL /usr/share/common-licenses "$notices" # the notices refer to these
	for package in $packages; do
		cp "/usr/share/doc/$package/copyright" "$notices/$package"
	done
	# shellcheck disable=SC1091,SC2016,SC2086 # dpkg-query expands its format; a word for each package
	cat >"$notices/SOURCES" <<-END
		Besides prov, this holds files from these packages of $(. /etc/os-release && echo "$PRETTY_NAME").
		Each has its licence in a file here. After its name comes the source that it was built from,
		which \`apt-get source NAME=VERSION\` fetches. bin/prov is linked statically with libc6,
		and the executor within lib/prov with musl.

		$(dpkg-query --show --showformat '${Package}: ${source:Package}=${source:Version}\n' $packages | uniq)
	END
}

# stage_bundle DIR: all but the notices.
stage_bundle() {
	stage_prov "$1"
	mkdir "$1/lib"
	mv "$1/bin/prov" "$1/lib/prov"
	install "$build/packaging/launcher" "$1/bin/prov"
	strip_program "$1/bin/prov"

	env -u LD_PRELOAD "$build/packaging/list_bundle" >"$stage/list"
	for late in libcurl libarchive libsqlite3; do
		grep -q "^$late\\.so" "$stage/list" || die "$late cannot be loaded"
	done
	while read -r name path; do
		[ "$name" != authorities.pem ] || continue
		install -m 644 "$path" "$1/lib/$name"
		credit "$path"
	done <"$stage/list"
	chmod 755 "$1/lib/loader"
	credit "$(command -v musl-gcc)" # for the executor

	# Not this machine's list, which may have private authorities in it.
	awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$1/lib/authorities.pem"
	credit /usr/share/ca-certificates/mozilla
}
