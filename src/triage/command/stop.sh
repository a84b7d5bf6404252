# shellcheck shell=sh disable=SC2046 # Lists of process ids are meant to be split.
# Stops the process group $1 and, if $2 is given, that process. They get SIGTERM and ten seconds
# before SIGKILL, so that a simulator can hand back its licence.

family() {
    for pid; do
        echo "$pid"
        family $(pgrep -P "$pid")
    done
}

# Fails if no process is left to take the signal.
signal() {
    status=1
    for group in $groups; do
        kill -s "$1" -- "-$group" && status=0
    done
    return $status
}

groups=$*
signal 0 || exit 0

# VUnit and `timeout` put a simulator in a group of its own.
groups=$({
    printf '%s\n' "$@"
    for member in $(family $(pgrep -g "$1") ${2:+"$2"}); do
        ps -o pgid= -p "$member"
    done
} | tr -d ' ' | sort -u)

signal TERM
tenths=0
while signal 0 && [ $((tenths += 1)) -le 100 ]; do
    sleep 0.1
done
signal KILL
