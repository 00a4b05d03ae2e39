"""Scripts in place of the tools that need the kernel or another distribution. They keep their state in /run/kernel."""

from typing import Iterable

from support.testbed import Host

STAND_INS = {
    "sysctl": """
        for last; do :; done
        store() {
            [ "${1#*=}" != refused ] || { echo "sysctl: setting key \\"${1%%=*}\\": Invalid argument" >&2; exit; }
            echo "${1#*=}" | tr ' ' '\\t' >"${1%%=*}"
        }
        case " $* " in
        *" -n "*) [ ! -f "$last" ] || cat "$last";;
        *" -w "*) store "$last";;
        *" -p "*) grep '^[^#;].*=' "$last" | while read -r line; do store "$line"; done;;
        esac""",
    "lsmod": "echo 'Module Size Used by'; for m in *.ko; do [ ! -f $m ] || echo ${m%.ko} 16384 0; done",
    "modprobe": """
        if [ "$1" = -r ]; then rm "$(echo "$2" | tr - _).ko"; exit; fi
        [ "$1" != unknown ] || { echo "modprobe: FATAL: Module $1 not found" >&2; exit 1; }
        file=$(echo "$1" | tr - _).ko; shift; [ "$1" != -- ] || shift; echo "$@" >"$file" """,
    "getenforce": "cat mode",
    "setenforce": "if [ $1 = 1 ]; then echo Enforcing; else echo Permissive; fi >mode",
    "grubby": """
        case $2 in
        --args) echo "$3" >boot;;
        --remove-args) : >boot;;
        *) echo index=0; echo "args=\\"ro $(cat boot)\\"";;
        esac""",
    "getsebool": 'value=$(cat "$1") && echo "$1 --> $value"',
    "setsebool": """
        if [ $1 = -P ]; then
            shift; [ $2 = on ] && bit=1 || bit=0
            echo $1=$bit >/var/lib/selinux/targeted/active/booleans.local
        fi
        echo $2 >$1""",
    "timedatectl": """
        [ "$1" = set-local-rtc ] || exit 0
        [ $2 = yes ] && mode=LOCAL || mode=UTC
        printf '0.0 0 0\\n0\\n%s\\n' $mode >/etc/adjtime""",
    "update-alternatives": """
        [ $1 = --display ] || exit 9
        printf '%s\\n' 'java - status is manual.' ' link currently points to /bin/ls' \\
            '/bin/cat - priority 5' ' follower keytool: (null)' \\
            '/bin/ls - family jdk.x86_64 priority 17' ' follower keytool: /bin/dd' \\
            'Current `best'"'"' version is /bin/ls.'""",
}


def install_stand_ins(host: Host, folder: str, names: Iterable[str] = STAND_INS) -> None:
    host.sh(f"mkdir -p {folder} /run/kernel /etc/selinux/targeted/policy /var/lib/selinux/targeted/active")
    for name in names:
        host.sh(f"cd {folder}; cat >{name}; chmod +x {name}", f"#!/bin/sh\ncd /run/kernel\n{STAND_INS[name]}\n")
