"""The fish script."""

from collections.abc import Iterator

from command_tree import Command, Value

_HELPERS = r"""
# Whether the cursor is in COMMAND, and at its argument number POSITION if that is given.
function __vera_at --argument-names wanted wanted_position
    set -l command vera
    set -l position 1
    set -l is_value false
    set -l only_arguments false
    for word in (commandline -opc)[2..-1]
        if $is_value
            set is_value false
        else if not $only_arguments; and test "$word" = --
            set only_arguments true
        else if not $only_arguments; and string match -qr -- '^-.' "$word"
            contains -- "$command:$word" $__vera_options_with_values; and set is_value true
        else if contains -- "$command $word" $__vera_commands
            set command "$command $word"
        else
            set position (math $position + 1)
        end
    end
    test "$command" = "$wanted"; or return
    test -z "$wanted_position"; or test $position = "$wanted_position"
end

function __vera_listed --argument-names kind
    command vera completions --list $kind 2>/dev/null </dev/null
end

# Each argument that is not in the list yet, after the part of the list that is typed.
function __vera_commas
    set -l earlier (commandline -ct | string replace -ra -- '^--[^=]*=|["\']|[^,]*$' '')
    for word in $argv
        contains -- $word (string split -- , "$earlier"); or echo "$earlier$word"
    end
end

complete -c vera -e
complete -c vera -f
"""


def render(root: Command, banner: str) -> str:
    commands = list(root.walk())
    with_values = [
        f"{command.path}:{name}"
        for command in commands
        for option in command.options
        if option.value
        for name in option.names
    ]
    return (
        f"# {banner}\n\n"
        + _variable("__vera_commands", [command.path for command in commands])
        + _variable("__vera_options_with_values", with_values)
        + _HELPERS
        + "".join("\n" + "".join(f"complete -c vera {rule}\n" for rule in _rules(c)) for c in commands)
    )


def _rules(command: Command) -> Iterator[str]:
    def at(position: int | None = None) -> str:
        return f"-n \"__vera_at '{command.path}'{f' {position}' if position else ''}\""

    for child in command.children:
        yield f"{at(1)} -a {child.name} -d {_quote(child.summary)}"
    for option in command.options:
        names = " ".join(f"-l {name[2:]}" if name[1] == "-" else f"-s {name[1:]}" for name in option.names)
        value = f" -r {_offer(option.value)}" if option.value else ""
        yield f"{at()} {names}{value} -d {_quote(option.help.rstrip('.'))}"
    for position, argument in enumerate(command.arguments, 1):
        if argument.value.kind != "text":
            yield f"{at(None if argument.repeats else position)} {_offer(argument.value)}"


def _offer(value: Value) -> str:
    if value.listed:
        return f"-f -a '(__vera_listed {value.kind})'"
    return {
        "file": "-F",
        "directory": "-f -a '(__fish_complete_directories (commandline -ct))'",
        "commas": f"-f -a '(__vera_commas {' '.join(value.words)})'",
        "words": f"-f -a {_quote(' '.join(value.words))}",
    }.get(value.kind, "-f")


def _variable(name: str, items: list[str]) -> str:
    return f"set -g {name}" + "".join(f" \\\n    {_quote(item)}" for item in items) + "\n"


def _quote(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
