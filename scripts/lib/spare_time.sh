# shellcheck shell=bash
# Runs work that nobody waits for yet on the CPU time that tests leave, most of which wait for a clock. Source it.

declare -A spare_pids spare_logs

# in_spare_time NAME COMMAND...: starts it, at a priority that any other process preempts at once.
in_spare_time() {
  local name=$1
  shift
  spare_logs[$name]=$(mktemp)
  (
    trap - INT # a background job would otherwise outlive Ctrl-C
    chrt --idle --pid 0 "$BASHPID"
    "$@"
  ) >"${spare_logs[$name]}" 2>&1 &
  spare_pids[$name]=$!
}

# finish NAME: waits for it, prints its output, and has its status.
finish() {
  local status=0
  wait "${spare_pids[$1]}" || status=$?
  cat "${spare_logs[$1]}"
  rm "${spare_logs[$1]}"
  return "$status"
}
