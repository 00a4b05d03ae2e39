# shellcheck shell=sh
# For install and uninstall: $root is DESTDIR with PREFIX, and $record lists the files put there.

# Not every shell expands the ~ of `make install PREFIX=~/.local`.
root=${DESTDIR-}${PREFIX-/usr/local}
case $root in
\~ | \~/*) root=$HOME${root#?} ;;
-*) root=./$root ;;
esac
record=$root/share/prov/installed-files

# Whatever else has been put into prov's directories stays, and so do the directories that others share.
remove_recorded() {
	(cd "$root/" && xargs -d '\n' rm -f --) <"$record"
	rm "$record"
	for directory in "$root/share/prov" "$root/share/doc/prov" "$root/libexec/prov"; do
		[ ! -d "$directory" ] || find "$directory" -depth -type d -empty -delete
	done
}
