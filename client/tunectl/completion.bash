# Bash completion for tunectl. Verbs and options come from its --help, and no daemon is asked.
# shellcheck shell=bash

_tunectl_offer() {
    mapfile -t COMPREPLY < <(compgen "$@")
}

# After run's --, the words are another command's.
_tunectl_command() {
    local i
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        elif ((i + 1 == COMP_CWORD)); then
            _tunectl_offer -c -- "$1"
        fi
        compopt -o default 2>/dev/null
        return 0
    done
    return 1
}

_tunectl() {
    local program=${1/#\~/$HOME} word=$2 option=$3 verb='' verbs each choices

    _tunectl_command "$word" && return

    # Bash splits --type=u8 into three words.
    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word == = ]] && word=

    case $option in
    --pattern) choices='map channel stencil transpose column row gather reduce tile chain transfer' ;;
    --type) choices='u8 u16 u32 f16 f32 f64 i8 i16 i32 i64 u64' ;;
    --storage) choices='buffer image image_buffer image_from_buffer' ;;
    --order) choices='interleaved padded planar' ;;
    --vector-width) choices='1 2 4 8 16' ;;
    --features) choices='all none generated_kernels channel_blocks tiles swapped_axes' ;;
    --effort) choices='quick normal exhaustive' ;;
    --format) choices='jsonl t4' ;;
    --device) choices='gpu cpu' ;;
    --shape | --pin | --channels | --max-padding | --passes | --budget | --threshold | --timeout | \
        --remove | --tolerance | --record-limit | -D) return ;;
    --record | --recording | -I)
        compopt -o dirnames 2>/dev/null
        return
        ;;
    --kernel | --manifest | --baseline)
        compopt -o default 2>/dev/null
        return
        ;;
    *) choices='' ;;
    esac
    if [[ $choices ]]; then
        each=${word##*,}
        _tunectl_offer -P "${word%"$each"}" -W "$choices" -- "$each"
        return
    fi

    verbs=$("$program" --help | sed -n '/^Verbs:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
    for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -z $verb && $'\n'$verbs$'\n' == *$'\n'"$each"$'\n'* ]] && verb=$each
    done
    if [[ $word != -* && -z $verb ]]; then
        _tunectl_offer -W "$verbs" -- "$word"
    elif [[ $word != -* && $verb =~ ^(import|diff|run)$ ]]; then
        compopt -o default 2>/dev/null
    else
        choices=$("$program" ${verb:+"$verb"} --help | sed -n 's/^  \(--[a-z-]\+\).*/\1/p')
        _tunectl_offer -W "$choices" -- "$word"
    fi
}

complete -F _tunectl tunectl
