# shellcheck shell=bash
# Completion for prov. Commands, flags and modules are what the program itself lists.

# _prov_offer WORDS
_prov_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$current")
}

# _prov_names [KIND]: of the modules, or of another kind that `prov doc` knows.
_prov_names() {
	"$prov" doc --type "${1:-module}" 2>/dev/null | awk '{ print $1 }'
}

_prov() {
	local prov=${1/#\~\//$HOME/} current=$2 previous=$3 command=${COMP_WORDS[1]} help kind i
	COMPREPLY=()
	if ((COMP_CWORD == 1)); then
		_prov_offer "--help --version $("$prov" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }')"
		return
	fi
	# bash makes three words of --flag=value.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	help=$("$prov" "$command" --help 2>/dev/null) || return 0

	local takes_value="(  ${previous}, --[a-z-]+| ${previous}) ([^ ]+)"
	if [[ $previous =~ ^--?[[:alpha:]][a-z-]*$ && ${help#*$'\n'*$'\n'*$'\n'} =~ $takes_value ]]; then
		[[ ${BASH_REMATCH[2]} != MODULE ]] || _prov_offer "$(_prov_names)"
	elif [[ $current == -* ]]; then
		_prov_offer "$(awk '/^ +-/ { print $1 ~ /,$/ ? $2 : $1 }' <<<"$help")"
	elif [[ $command == doc ]]; then
		for ((i = 2; i < COMP_CWORD; i++)); do
			[[ ${COMP_WORDS[i - 1]} != @(-t|--type|=) ]] || kind=${COMP_WORDS[i]}
		done
		_prov_offer "$(_prov_names "${kind-}")"
	elif ((COMP_CWORD == 2)) || [[ $previous == role ]]; then
		# The lower-case words of the usage line, such as vault's verbs.
		_prov_offer "$(head -n 1 <<<"$help" | cut -d ' ' -f 4- | tr -s ' []()|' '\n' | grep -x '[a-z_]*')"
	fi
}

# Where nothing is offered, bash offers files.
complete -o default -F _prov prov
