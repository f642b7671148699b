# Bash completion for kikudex. Commands and options are read from the program's own help.

_kikudex() {
  local typed=${COMP_WORDS[COMP_CWORD]} words
  if ((COMP_CWORD == 1)); then
    words="--help --version $("$1" --help 2>/dev/null | sed -nE 's/^  ([a-z]+)  .*/\1/p')"
  elif [[ $typed == -* ]]; then
    words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
      sed -nE 's/^ +(-[a-z], *)?(--[a-z-]+).*/\2/p')
  else
    return
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

complete -o default -F _kikudex kikudex
