"""The bash script. It keeps to bash 3.2, which macOS ships, and needs no bash-completion package."""

from collections.abc import Iterator

from command_tree import Command, Value

_DRIVER = r"""
_vera() {
    local line=${COMP_LINE:0:COMP_POINT} typed=$2
    local command='' option='' position=1 only_arguments='' word kind words IFS=" "

    # COMP_WORDS is also split at = and :, which would miscount the arguments.
    local whole_word='^[[:space:]]*((\\.|"[^"]*"|'"'[^']*'|[^[:space:]\\\"'])+)[[:space:]]+"
    while [[ $line =~ $whole_word ]]; do
        word=${BASH_REMATCH[1]}
        line=${line:${#BASH_REMATCH[0]}}
        if [[ -z $command ]]; then
            command=vera
        elif [[ -n $option ]]; then
            option=''
        elif [[ -z $only_arguments && $word == -- ]]; then
            only_arguments=1
        elif [[ -z $only_arguments && $word == -?* ]]; then
            _vera_lookup "$command:$word" && option=$word
        elif _vera_lookup "$command $word:options"; then
            command="$command $word"
            only_arguments=''
        else
            position=$((position + 1))
        fi
    done

    if [[ -n $option ]]; then
        _vera_lookup "$command:$option"
    elif [[ -z $only_arguments && $line == --*=* ]]; then
        _vera_lookup "$command:${line%%=*}"
    elif [[ -z $only_arguments && $line == -* ]]; then
        _vera_lookup "$command:options"
    else
        _vera_lookup "$command:$position"
    fi

    COMPREPLY=()
    # Readline offers file names when nothing else matches. Bash 3.2 has no compopt to stop that.
    [[ $kind == file ]] || compopt +o default 2>/dev/null
    case $kind in
        directory)
            compopt -o dirnames 2>/dev/null
            ;;
        words)
            for word in $words; do
                [[ $word == "$typed"* ]] && COMPREPLY+=("$word")
            done
            ;;
        commas)
            compopt -o nospace 2>/dev/null
            local earlier=${typed%"${typed##*,}"}
            for word in $words; do
                [[ $earlier$word == "$typed"* && ,$earlier != *,"$word",* ]] && COMPREPLY+=("$earlier$word")
            done
            ;;
        listed)
            while IFS= read -r word; do
                [[ $line == [\"\']* ]] || printf -v word %q "$word"
                [[ $word == "$typed"* ]] && COMPREPLY+=("$word")
            done < <(command vera completions --list "$words" 2>/dev/null </dev/null)
            ;;
    esac
    return 0
}

complete -o default -F _vera vera
"""


def render(root: Command, banner: str) -> str:
    cases = "".join(f"        {case} ;;\n" for command in root.walk() for case in _cases(command))
    return (
        f"# {banner}\n\n"
        "# Sets kind and words for COMMAND:options, COMMAND:OPTION or COMMAND:POSITION.\n"
        "_vera_lookup() {\n"
        "    kind=text words=''\n"
        f"    case $1 in\n{cases}        *) return 1 ;;\n    esac\n}}\n{_DRIVER}"
    )


def _cases(command: Command) -> Iterator[str]:
    names = tuple(name for option in command.options for name in option.names)
    yield f"'{command.path}:options') {_assignment(Value('words', names))}"
    if command.children:
        yield f"'{command.path}:1') {_assignment(Value('words', tuple(c.name for c in command.children)))}"
    for option in command.options:
        if option.value:
            patterns = " | ".join(f"'{command.path}:{name}'" for name in option.names)
            yield f"{patterns}) {_assignment(option.value)}"
    for position, argument in enumerate(command.arguments, 1):
        pattern = f"'{command.path}:'[0-9]*" if argument.repeats else f"'{command.path}:{position}'"
        yield f"{pattern}) {_assignment(argument.value)}"


def _assignment(value: Value) -> str:
    if value.listed:
        return f"kind=listed words={value.kind}"
    return f"kind={value.kind} words='{' '.join(value.words)}'" if value.words else f"kind={value.kind}"
