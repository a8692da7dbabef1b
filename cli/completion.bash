# Bash completion for loaderlab. It knows no names itself: the command answers from its option tables.

_loaderlab() {
  # shellcheck disable=SC2034 # _init_completion sets them all
  local cur prev words cword i answer kind
  _init_completion -n =: || return
  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ ${COMP_WORDS[i]} == -- ]]; then
      _command_offset $((i + 1))
      return
    fi
  done

  mapfile -t answer < <("${1/#\~\//$HOME/}" --complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
  kind=${answer[0]:-}
  if ((${#answer[@]} > 1)); then
    # The shell replaces only $2, which is what follows the word's last = or :.
    COMPREPLY=("${answer[@]:1}")
    COMPREPLY=("${COMPREPLY[@]#"${cur%"$2"}"}")
    [[ ${answer[1]} != *[=:] ]] || compopt -o nospace
    return
  fi
  cur=${cur#--*=}
  case $kind in
  files) _filedir ;;
  directories) _filedir -d ;;
  esac
}

complete -F _loaderlab loaderlab
