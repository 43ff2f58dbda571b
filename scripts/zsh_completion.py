"""The zsh script: one `_arguments` function for each command."""

import re
import shlex

from command_tree import Command, Option, Value

_LISTED = """\
_vera_listed() {
    local -a names expl
    names=(${(f)"$(command vera completions --list $1 2>/dev/null </dev/null)"})
    _wanted $1 expl $1 compadd -a names
}
"""

_START = """\
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _vera "$@"  # found on fpath, by the first Tab
else
    (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
    compdef _vera vera
fi
"""


def render(root: Command, banner: str) -> str:
    return "\n".join((f"#compdef vera\n# {banner}\n", _LISTED, *map(_function, root.walk()), _START))


def _function(command: Command) -> str:
    specs = [spec for option in command.options for spec in _option_specs(option)]
    specs += [
        f"{'*' if argument.repeats else ''}:{_escape(argument.metavar)}:{_action(argument.value)}"
        for argument in command.arguments
    ]
    if command.children:
        specs += ["(-): :->command", "(-)*:: :->arguments"]
    quoted = "".join(f" \\\n        {shlex.quote(spec)}" for spec in specs)
    if not command.children:
        return f"{_function_name(command)}() {{\n    _arguments -s -S :{quoted}\n}}\n"
    described = "".join(f"        {shlex.quote(f'{c.name}:{c.summary}')}\n" for c in command.children)
    calls = "".join(f"                {c.name}) {_function_name(c)} ;;\n" for c in command.children)
    return f"""\
{_function_name(command)}() {{
    local curcontext=$curcontext state state_descr line
    local -A opt_args
    local -a subcommands=(
{described}    )
    _arguments -C :{quoted} && return
    case $state in
        command) _describe -t commands command subcommands ;;
        arguments)
            case $words[1] in
{calls}                *) return 1 ;;
            esac
            ;;
        *) return 1 ;;
    esac
}}
"""


def _option_specs(option: Option) -> list[str]:
    rule = "*" if option.repeats else f"({' '.join(option.names)})"
    description = f"[{_escape(option.help.rstrip('.'))}]"
    if not option.value:
        return [f"{rule}{name}{description}" for name in option.names]
    value = f":{_escape(option.metavar)}:{_action(option.value)}"
    return [f"{rule}{name}{'=' if name[1] == '-' else '+'}{description}{value}" for name in option.names]


def _action(value: Value) -> str:
    if value.listed:
        return f" _vera_listed {value.kind}"  # the space keeps _arguments from adding arguments of its own
    if value.kind == "commas":
        return f"_sequence compadd - {' '.join(value.words)}"
    # Free text gets an empty list. With no action at all, Tab would not insert an option's name beside it.
    return {"file": "_files", "directory": "_files -/"}.get(value.kind, f"({' '.join(value.words)})")


def _function_name(command: Command) -> str:
    return "_" + command.path.replace(" ", "_")


def _escape(text: str) -> str:
    return re.sub(r"[\\\[\]:]", r"\\\g<0>", text)
