# shellcheck shell=bash
# Completion for wavemeter. Commands and flags are read from --help, so they cannot go out of date.

_wavemeter_commands() {
  sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z0-9-]*\).*/\1/p' <<<"$1"
}

_wavemeter_flags() {
  sed -n 's/^  \(-[^ ]*\).*/\1/p' <<<"$1" | grep -o -- '--[a-z][a-z0-9.-]*'
}

_wavemeter() {
  local current=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[0]}") help word choices
  help=$("${command[@]}" --help 2>/dev/null)
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    # What follows belongs to the program that `stat` or `record` runs.
    [[ $word == -- ]] && return
    if _wavemeter_commands "$help" | grep -qxF -- "$word"; then
      command+=("$word")
      help=$("${command[@]}" --help 2>/dev/null)
    fi
  done
  if [[ $current == -* ]]; then
    choices=$(_wavemeter_flags "$help")
  else
    choices=$(_wavemeter_commands "$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _wavemeter wavemeter
