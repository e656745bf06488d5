# Completion for all of worldcache's programs. Commands and options come from --help, and worlds from the daemon.
# shellcheck shell=bash

# The commands that a help text lists, one a line, such as "cache clear [WORLD]".
_worldcache_commands() {
    "$1" --help 2>/dev/null |
        sed -n '/^Commands/,/^$/ s/^  \([a-z]\)/\1/p; s/^\(Usage:\)\? *worldcache[a-z-]* \([a-z]\)/\2/p'
}

_worldcache_worlds() {
    worldcachectl "$@" --timeout 1 status 2>/dev/null |
        sed -n 's/^\([^ ].*\): \(opening\|ready\|offline\|failed\),.*/\1/p'
}

# Offers those lines of standard input that start with the word being typed. They are never expanded.
_worldcache_offer() {
    local line
    while IFS= read -r line; do
        [[ -n $line && $line == "$1"* ]] && COMPREPLY+=("$(printf %q "$line")")
    done
    return 0
}

# Whether the word $1 is an option to which the help text $2 gives a value.
_worldcache_takes_value() {
    [[ $1 =~ ^--?[a-z-]+$ ]] && grep -qE -- "$1(, --[a-z-]+)? ([A-Z0-9]|[a-z]+\|)" <<<"$2"
}

# Whether every word typed so far is an option, an option's value, or a part of the command $1.
_worldcache_lacks_operands() {
    local index words=''
    for ((index = 1; index < COMP_CWORD; index++)); do
        local typed=${COMP_WORDS[index]} before=${COMP_WORDS[index - 1]}
        [[ $typed == -* || $before == = ]] || _worldcache_takes_value "$before" "$2" || words+="$typed "
    done
    [[ $words == "$1" ]]
}

_worldcache() {
    local program=${1/#\~/$HOME} word=$2 previous=$3 commands command='' socket=() index help
    COMPREPLY=()
    commands=$(_worldcache_commands "$program")
    for ((index = 1; index < COMP_CWORD; index++)); do
        local typed=${COMP_WORDS[index]}
        [[ $typed == --socket ]] && socket=(--socket "${COMP_WORDS[index + 1]}")
        [[ $typed =~ ^[a-z]+$ ]] && grep -qE "^$command$typed( |$)" <<<"$commands" && command+="$typed "
    done
    # shellcheck disable=SC2086 # a command may be two words
    help=$("$program" $command --help 2>/dev/null)

    if [[ $word == -* ]]; then
        _worldcache_offer "$word" < <(grep -oE -- '--[a-z][a-z-]*' <<<"$help" | sort -u)
    elif _worldcache_takes_value "$previous" "$help"; then
        # An option's value: one of its words, or else a file.
        _worldcache_offer "$word" < <(grep -oP -- "$previous \K[a-z0-9]+(\|[a-z0-9]+)+" <<<"$help" | tr '|' '\n')
    else
        _worldcache_offer "$word" < <(sed -n "s/^$command\([a-z][a-z]*\).*/\1/p" <<<"$commands" | sort -u)
        if [[ (-n $command || -z $commands) && ${help%%$'\n'*} == *WORLD* ]] &&
            _worldcache_lacks_operands "$command" "$help"; then
            _worldcache_offer "$word" < <(_worldcache_worlds "${socket[@]}")
        fi
    fi
}

complete -o default -F _worldcache worldcached worldcachectl worldcache-bake worldcache-view
