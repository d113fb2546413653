# shellcheck shell=bash
# Paths and messages that every script shares. Source it.

WAVEMETER_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
WAVEMETER_CACHE=${WAVEMETER_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/wavemeter}
export WAVEMETER_ROOT WAVEMETER_CACHE

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Debian's Python, which sees the modules that apt installs.
PYTHON=/usr/bin/python3
PINNED_ROCR=$WAVEMETER_CACHE/rocr-6.3.3
has_pinned_rocr() { [[ -e $PINNED_ROCR/lib/libhsa-runtime64.so.1 ]]; }
export PYTHON PINNED_ROCR
# Tools sort and word their output alike for every user.
export LANG=C.UTF-8
unset LC_ALL LC_CTYPE LC_MESSAGES
